"""LINE's text: finding the bot's name in a message, and cutting an answer to size. LINE counts in UTF-16 units."""

import re

from web.line.incoming import Message

MAX_UNITS = 5000

_NOT_IN_A_WORD = r"(?![A-Za-z0-9_])"
_CHAT = re.compile(rf"\s*[@＠]chat{_NOT_IN_A_WORD}", re.IGNORECASE)
_AFTER_A_NAME = ",，:：、 \u3000\n"
_BREAKS = (r"\n\n", r"\n", r"[。！？]|[.!?] ", r"\s")  # the best first


def words_for_bot(message: Message, bot_id: str, display_name: str) -> tuple[str, bool]:
    """The text without the bot's name and `@chat`, and whether it had either."""
    text, own, others = message.text, list[tuple[int, int]](), list[tuple[int, int]]()
    for one in message.mentionees:
        span = _position(text, one.index), _position(text, one.index + one.length)
        is_bot = one.type == "user" and (one.is_self or (bool(bot_id) and one.user_id == bot_id))
        (own if is_bot else others).append(span)
    if not own and display_name and display_name.casefold() != "all":  # typed by hand, a name carries no mention
        typed = re.finditer(rf"(?<![A-Za-z0-9_.])[@＠]{re.escape(display_name)}{_NOT_IN_A_WORD}", text, re.IGNORECASE)
        own = [found.span() for found in typed if not any(start <= found.start() < end for start, end in others)]
    for start, end in sorted(set(own), reverse=True):
        before, after = text[:start], text[end:]
        text = before + (after.removeprefix(" ") if before.endswith(" ") else after)
    text = text.lstrip(_AFTER_A_NAME) if own else text
    someone_called_chat = not own and any(start == len(text) - len(text.lstrip()) for start, _ in others)
    chat = None if someone_called_chat else _CHAT.match(text)
    return (text[chat.end() :].lstrip(_AFTER_A_NAME) if chat else text).strip(), bool(own or chat)


def split(text: str) -> list[str]:
    """Pieces that LINE accepts, cut at a paragraph, line, sentence or word where there is one."""
    pieces = []
    while text:
        end = _position(text[: MAX_UNITS + 1], MAX_UNITS)
        if end < len(text):
            late = ([found.end() for found in re.compile(mark).finditer(text, end // 2, end)] for mark in _BREAKS)
            end = next((ends[-1] for ends in late if ends), end)
        pieces.append(text[:end])
        text = text[end:]
    return [piece for piece in pieces if piece.strip()]


def _position(text: str, units: int) -> int:
    """How many whole characters fit in `units`. An emoji takes two."""
    return len(text.encode("utf-16-le", "replace")[: 2 * units].decode("utf-16-le", "ignore"))
