"""The state of a world as tables, for the terminal and the page alike."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from runtime.events import Json
from runtime.text.strings import one_line
from tools.world import parts_of

Cell = tuple[str, bool]  # its text, and whether it has changed


@dataclass(frozen=True)
class StateTable:
    headings: list[str]
    rows: list[list[Cell]]


def state_tables(state: Json, changes: list[Json]) -> Iterator[StateTable]:
    """A table for each attribute of `state`, with `changes` made. Records, such as orders, get a row each."""
    state = json.loads(json.dumps(state))
    for change in changes:
        _set(state, change["path"], change["after"])

    def cell(value: object, *path: str) -> Cell:
        text, at = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), ".".join(path) + "."
        touched = any(at.startswith(f"{one['path']}.") or one["path"].startswith(at) for one in changes)
        return one_line("" if value is None else text, 60), touched

    for name, value in state.items():
        records = {key: part for key, part in (parts_of(value) or {}).items() if part is not None}
        if records and all(isinstance(record, dict) for record in records.values()):
            fields = list(dict.fromkeys(field for record in records.values() for field in record))
            rows = [
                [(key, False), *(cell(record.get(field), name, key, field) for field in fields)]
                for key, record in records.items()
            ]
            yield StateTable([name, *fields], rows)
        else:
            yield StateTable([name], [[cell(value, name)]])


def _set(holder: object, path: str, value: object) -> None:
    """A key may have dots in it, as an e-mail address has."""
    parts = parts_of(holder) or {}
    if within := [key for key in parts if path.startswith(f"{key}.")]:
        _set(parts[key := max(within, key=len)], path[len(key) + 1 :], value)
    elif isinstance(holder, dict):
        holder[path] = value
    elif isinstance(holder, list) and path.isdigit():
        holder[int(path) : int(path) + 1] = [value]
