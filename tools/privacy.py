"""The rule that keeps private text in.

Once a conversation has seen any, the arguments of a call that leaves the computer must be copied from the user's own
words or from public results. The rule never looks for the private text, so rewording or encoding that does not help.
"""

import json
import re
from collections.abc import Iterator

from runtime.context import RunContext
from runtime.events import PRIVATE, PUBLIC, Json, Recalled, Retrieved, Seen, ToolResult
from runtime.text.chinese import simplified

MAX_PIECES = 6  # more copied pieces than this could spell out a new message
_LONGEST_PIECE = 2000
_WORDS = re.compile(r"[A-Za-z\d]+|.", re.DOTALL)


def seen_by(ctx: RunContext, returning_to: str = "") -> Seen:
    """So far. What the server `returning_to` has told us is no secret from that server."""
    results, before = ctx.happened(ToolResult, anywhere=True), ctx.happened(Seen, anywhere=True)
    sources = {done.source for done in results}.union(*(earlier.private for earlier in before))
    if any(ctx.happened(kind, anywhere=True) for kind in (Retrieved, Recalled)):
        sources.add(PRIVATE)
    texts = [earlier.open_text for earlier in before] + [ctx.task] * (not ctx.is_nested)
    texts += [done.result for done in results if done.source in (PUBLIC, returning_to or PUBLIC)]
    return Seen(private=sorted(sources - {"", PUBLIC, returning_to}), open_text="\n".join(filter(None, texts)))


def may_leak(ctx: RunContext, arguments: Json, schema: Json, party: str) -> bool:
    if not (seen := seen_by(ctx, returning_to=party)).private:
        return False
    known = f"{seen.open_text}\n{ctx.today}\n{json.dumps(schema, ensure_ascii=False)}"
    counts = [_pieces_in(text, known) for text in _texts_in(arguments, schema)]
    return sum(counts) > MAX_PIECES or len(counts) > MAX_PIECES


def _texts_in(value: object, schema: Json) -> Iterator[str]:
    """The names of fields count too, unless they are the tool's own."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from [name] * (f"{json.dumps(name)}:" not in json.dumps(schema))
            yield from _texts_in(item, schema)
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item, schema)
    elif value not in (None, "") and not isinstance(value, bool):
        yield str(value)


def _pieces_in(text: str, known: str) -> int:
    """How many runs of whole words from `known` make up `text`. Over MAX_PIECES, if it cannot be made so."""
    too_many = MAX_PIECES + 1
    if len(text) > _LONGEST_PIECE or any(word not in known for word in re.findall(r"\w*[a-z][A-Z]\w*", text)):
        return too_many  # capital letters could be a code too
    rest, source, count = simplified(text).lower(), simplified(known).lower(), 0
    while rest and count < too_many:
        piece = ""
        for word in _WORDS.finditer(rest):
            if (longer := rest[: word.end()]) not in source:
                break
            if (longer[-1].isalnum() or longer == rest) and _stands_alone(longer, source):
                piece = longer
        if len(piece) < (2 if len(text) > 1 else 1):  # single letters can spell anything
            return too_many
        rest, count = re.sub(r"^[,，]? ?", "", rest[len(piece) :]), count + 1
    return count


def _stands_alone(piece: str, source: str) -> bool:
    """Not as a part of a longer word. Chinese has no such ends."""
    start, end = (edge.isascii() and edge.isalnum() for edge in (piece[0], piece[-1]))
    return bool(re.search(r"(?<![a-z\d])" * start + re.escape(piece) + r"(?![a-z\d])" * end, source))
