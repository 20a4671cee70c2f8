"""Numbered passages, and the [n] by which an answer cites them."""

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

from runtime.events import Json, Retrieved
from runtime.i18n import t

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_LINK = re.compile(r"!?\[([^][]*)\]\((?:[^()]|\([^()]*\))*\)")  # in a heading of a saved web page
CITATION = re.compile(
    r"(\w?)[\[【［](?:\^|source |passage |来源 ?|來源 ?)?([1-9]\d{0,2}(?:\s*[,，、;–-]\s*\d{1,3})*)[\]】］](?!\(http)"
)


def by_number(retrievals: Iterable[Retrieved]) -> dict[int, Json]:
    return {passage["number"]: passage for event in retrievals for passage in event.items}


def numbered(passages: list[Json], earlier: dict[int, Json]) -> list[Json]:
    """A passage keeps its number for the whole conversation, however many searches find it."""
    known = {_identity(passage): number for number, passage in earlier.items()}
    for passage in passages:
        known.setdefault(_identity(passage), max(known.values(), default=0) + 1)
    return [{"number": known[_identity(passage)], **passage} for passage in passages]


def _identity(passage: Json) -> tuple[object, ...]:
    return passage["source"], passage["page"], passage["text"]


def check(answer: str, retrievals: Iterable[Retrieved]) -> tuple[list[Json], list[int]]:
    """The passages that `answer` cites, and the numbers that it cites though nothing was retrieved under them."""
    passages = by_number(retrievals)
    numbers = _cited_numbers(answer, searched=bool(passages))
    return [passages[n] for n in numbers if n in passages], [n for n in numbers if n not in passages]


def _cited_numbers(answer: str, *, searched: bool) -> list[int]:
    """When nothing was searched, [1, 2] is more likely a list and a[1] an index, so those do not count."""
    numbers: list[int] = []
    for before, inside in CITATION.findall(_CODE.sub("", answer)):
        if searched or (inside.isdigit() and not re.fullmatch(r"\w", before, re.ASCII)):
            for first, last in re.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", inside):
                numbers += range(int(first), min(int(last or first), int(first) + 50) + 1)
    return list(dict.fromkeys(numbers))


def is_from(source: str, name: str) -> bool:
    """Whether `name` is that document: the end of its path, with or without the file's extension."""
    path, ending = PureWindowsPath(source.casefold()), PureWindowsPath(name.casefold()).parts  # it reads / and \ alike
    return bool(ending) and ending in (path.parts[-len(ending) :], (path.parent / path.stem).parts[-len(ending) :])


def place_of(passage: Json) -> str:
    page = t("page {page}", page=passage["page"]) if passage.get("page") else ""
    return ", ".join(filter(None, [passage["source"], page, _LINK.sub(r"\1", passage.get("heading") or "")]))
