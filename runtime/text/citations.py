"""Numbered passages, and the [n] by which an answer cites them."""

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

from runtime.events import Json, Retrieved
from runtime.i18n import t

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_INDEXED = re.compile(r"\w(?:\[\w+\])*\Z", re.ASCII)
_AWAITS_A_VALUE = re.compile(r"(?:[-=:：>→+(\[是为為]|\[\[[\d, \[\]]*|\b(?:is|are|be|returns?|gives?))[* ]*\Z")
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
    numbers = dict.fromkeys(number for found in _citations(answer, passages) for number in _numbers(found))
    return [passages[n] for n in numbers if n in passages], [n for n in numbers if n not in passages]


def without_unknown(answer: str, retrievals: Iterable[Retrieved], quotable: str) -> str:
    """`answer` with only the citations that point to a passage. A mark that `quotable` has too is no citation."""
    passages = by_number(retrievals)
    for found in reversed(_citations(answer, passages)):
        start, numbers = found.end(1), _numbers(found)
        if set(numbers) <= passages.keys() or answer[start : found.end()] in quotable:
            continue
        before, after = answer[:start], answer[found.end() :]
        if known := [number for number in numbers if number in passages]:
            answer = f"{before}[{', '.join(map(str, known))}]{after}"
        elif not before.rpartition("\n")[2].strip() and after.partition("\n")[0].strip():
            answer = f"{before}{found[2]}.{after}"  # it numbers a line of a list
        else:
            answer = before + after if re.match(r"[\w\[【]", after) else before.rstrip(" ") + after
    return answer


def _citations(answer: str, passages: dict[int, Json]) -> list[re.Match[str]]:
    """Square brackets also make lists and indexes. So a mark that points to no passage must look like a citation."""

    def is_one(found: re.Match[str]) -> bool:
        if set(_numbers(found)) <= passages.keys():
            return True
        start = found.end(1)
        before, after = found.string[max(0, start - 200) : start], found.string[found.end() : found.end() + 50]
        if _AWAITS_A_VALUE.search(before) or found[0] == answer.strip():
            return False
        if _INDEXED.search(before) and found.string[start] == "[":
            return bool(passages) and bool(re.match(r"(\[\d+\])*([.。](?!\w)|$)", after))
        return bool(passages) or found[2].isdigit()

    prose = _CODE.sub(lambda code: "`" * len(code[0]), answer)  # of the same length, so that the positions hold
    return list(filter(is_one, CITATION.finditer(prose)))


def _numbers(citation: re.Match[str]) -> list[int]:
    ranges = re.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", citation[2])
    return [n for first, last in ranges for n in range(int(first), min(int(last or first), int(first) + 50) + 1)]


def without_code(text: str) -> str:
    return _CODE.sub("", text)


def is_from(source: str, name: str) -> bool:
    """Whether `name` is that document: the end of its path, with or without the file's extension."""
    path, ending = PureWindowsPath(source.casefold()), PureWindowsPath(name.casefold()).parts  # it reads / and \ alike
    return bool(ending) and ending in (path.parts[-len(ending) :], (path.parent / path.stem).parts[-len(ending) :])


def place_of(passage: Json) -> str:
    page = t("page {page}", page=passage["page"]) if passage.get("page") else ""
    return ", ".join(filter(None, [passage["source"], page, _LINK.sub(r"\1", passage.get("heading") or "")]))
