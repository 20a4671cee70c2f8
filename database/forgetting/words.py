"""Finding forgotten words in other texts, whatever their case, punctuation, word endings or Chinese script."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from database.terms import terms

MARK = "[forgotten]"
_SURE_RUN, _LIKELY_RUN = 8, 4  # words in a row, or Chinese characters

# A text may hold JSON, in which \n is no letter.
_WORD = re.compile(rf"\\+[nrt]|{re.escape(MARK)}|(?P<word>[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+)")
# These say what a record is, and a changed one would no longer open.
_STRUCTURE = {
    *("type", "role", "name", "id", "tool_call_id", "place", "run_id", "parent", "agent", "row", "model", "provider"),
    *("format", "stop_reason", "finish_reason", "outcome", "part", "kind", "by", "scorer", "key", "session", "tool"),
    *("source_type", "origin", "today", "started_at", "created_at", "finished_at", "tool_names", "knowledge_base"),
}

Run = tuple[str, ...]
Runs = dict[str, set[Run]]  # by their first word


class Words:
    """The sure ones are blanked wherever they are. The likely ones are, in a record that is known to have seen them."""

    def __init__(self) -> None:
        self._sure: Runs = defaultdict(set)
        self._all: Runs = defaultdict(set)

    def add_text(self, text: str, *, is_retold: bool) -> None:
        """A model that retells a text keeps its short phrases, numbers, names and rare words."""
        words = list(_words_in(text))
        keys = tuple(key for key, _ in words)
        self._add(_runs(keys, _SURE_RUN), is_sure=_is_distinctive(keys))
        if is_retold:
            self._add([*_runs(keys, _LIKELY_RUN), *((key,) for key, word in words if _is_rare(word))], is_sure=False)

    def _add(self, runs: Iterable[Run], *, is_sure: bool) -> None:
        for run in runs:
            for known in (self._all, self._sure)[: 1 + is_sure]:
                known[run[0]].add(run)

    def are_in(self, value: object) -> bool:
        return any(any(_spans(text, self._sure)) for text in _texts_in(value))

    def blanked(self, value: Any, *, has_seen_them: bool) -> Any:
        """`value` is JSON. Only its texts change."""
        return _blanked(value, self._all if has_seen_them else self._sure)


def _blanked(value: Any, runs: Runs, *, is_data: bool = False) -> Any:
    """In a tool's arguments, `is_data`, a field such as `name` is the user's too."""
    if isinstance(value, list):
        return [_blanked(item, runs, is_data=is_data) for item in value]
    if isinstance(value, dict):
        return {name: _field(value, name, runs, is_data=is_data) for name in value}
    if is_data and isinstance(value, int | float) and not isinstance(value, bool):
        return MARK if any(_spans(str(value), runs)) else value
    for start, end in reversed(_merged(_spans(value, runs)) if isinstance(value, str) else []):
        value = value[:start] + MARK + value[end:]
    return value


def _field(record: dict[str, Any], name: str, runs: Runs, *, is_data: bool) -> Any:
    value = record[name]
    if not is_data and (name in _STRUCTURE or (name == "answer" and "by" in record)) and not isinstance(value, dict):
        return value
    if name == "arguments" and isinstance(value, str):  # JSON inside JSON
        with suppress(ValueError):
            changed = _blanked(parsed := json.loads(value), runs, is_data=True)
            return value if changed == parsed else json.dumps(changed, ensure_ascii=False)
    return _blanked(value, runs, is_data=is_data or name == "arguments")


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts_in(item)


def _spans(text: str, runs: Runs) -> Iterator[tuple[int, int]]:
    words = list(_words_in(text))
    keys = tuple(key for key, _ in words)
    for start, key in enumerate(keys):
        for length in range(1, _SURE_RUN + 1) if key in runs else ():
            if start + length <= len(keys) and keys[start : start + length] in runs[key]:
                yield words[start][1].start(), words[start + length - 1][1].end()


def _merged(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1] + 1:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged


def _words_in(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    return ((_key(found[0]), found) for found in _WORD.finditer(text) if found["word"])


@lru_cache(maxsize=100_000)
def _key(word: str) -> str:
    return "".join(terms(word)[:1]) or word


def _runs(keys: Run, length: int) -> Iterator[Run]:
    return (keys[start : start + length] for start in range(max(1, len(keys) - length + 1)) if keys)


def _is_distinctive(keys: Run) -> bool:
    """Not a short word or a small number, which may mean anything in another conversation."""
    text = "".join(keys)
    return len(text) >= (5 if text.isdigit() else 4 if text.isascii() else 2)


def _is_rare(word: re.Match[str]) -> bool:
    is_a_name = word[0][0].isupper() and word.string[max(0, word.start() - 2) : word.start()][:1].islower()
    return len(word[0]) >= 9 or (len(word[0]) >= 3 and (is_a_name or any(map(str.isdigit, word[0]))))
