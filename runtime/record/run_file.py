"""The run file: one JSON object a line, appended as the run goes. The format is in docs/storage.md."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from pydantic import TypeAdapter
from pydantic.alias_generators import to_snake

from runtime import events
from runtime.errors import PlaygroundError, UsageError
from runtime.events import Delta, Event, Json, RunEnd, RunStart
from runtime.i18n import t
from runtime.record.formats import too_new
from runtime.record.growing_lists import Prefix, shared_prefix
from runtime.secrets import redact
from runtime.text.strings import well_formed

FORMAT = "agent-playground-run"
VERSION = 1
MAX_BYTES = 200_000_000

# These fields repeat from event to event, so they hold references to values that are stored once.
_LIST_FIELDS = ("messages", "tools", "items")
_VALUE_FIELD = "message"


@cache
def _event_types() -> dict[str, type[Event]]:
    kinds = [kind for kind in vars(events).values() if isinstance(kind, type) and issubclass(kind, Event)]
    return {to_snake(kind.__name__): kind for kind in kinds}


@cache
def _validator(name: str) -> TypeAdapter[Event]:
    return TypeAdapter(_event_types()[name])


class RunWriter:
    """A listener that records a run. Each event is on disk before the run goes on, so a kill loses nothing."""

    in_progress: ClassVar[set[Path]] = set()  # in this process

    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600, exist_ok=False)
        except OSError as error:
            raise _unwritable(path, error) from None
        self.path = path
        self.in_progress.add(path)
        self._ids: dict[str, int] = {}
        self._last: dict[tuple[str, str], list[Json]] = {}
        self._pending = [json.dumps({"format": FORMAT, "version": VERSION})]

    def __call__(self, event: Event) -> None:
        if isinstance(event, Delta) or self.path not in self.in_progress:
            return
        name = to_snake(type(event).__name__)
        line = {"type": name, **vars(event)}
        for key in _LIST_FIELDS:
            if key in line:
                line[key] = self._change_since_last((name, key), line[key])
        if _VALUE_FIELD in line:
            line[_VALUE_FIELD] = self._store(line[_VALUE_FIELD])
        self._pending.append(json.dumps(line, ensure_ascii=False, default=str))
        text, self._pending = "\n".join(self._pending) + "\n", []
        try:
            # It is not kept open, since Windows could then neither delete it nor replace it, as forgetting does.
            with suppress(FileNotFoundError), self.path.open("r+b") as file:
                file.seek(0, os.SEEK_END)
                file.write(well_formed(redact(text)).encode())
        except OSError as error:
            self.close()
            if isinstance(event, RunStart):  # without its start, a file is no run
                with suppress(OSError):
                    self.path.unlink()
            raise _unwritable(self.path, error) from None

    def __enter__(self) -> "RunWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.in_progress.discard(self.path)

    def _change_since_last(self, key: tuple[str, str], values: Sequence[Json]) -> Json:
        keep = shared_prefix(last := self._last.setdefault(key, []), values)
        last[keep:] = added = values[keep:]
        return {"keep": keep, "add": [self._store(value) for value in added]}

    def _store(self, value: Json) -> int:
        text = json.dumps(value, ensure_ascii=False)
        if text not in self._ids:
            self._ids[text] = len(self._ids)
            self._pending.append(f'{{"type": "value", "id": {self._ids[text]}, "value": {text}}}')
        return self._ids[text]


def _unwritable(path: Path, error: OSError) -> PlaygroundError:
    return PlaygroundError(
        t(
            "Cannot write {path} ({reason}). Free some space, or set PLAYGROUND_HOME to a folder you can write to.",
            path=path,
            reason=error.strerror,
        )
    )


@dataclass(frozen=True)
class Recording:
    """A run, read back from its file. `end` is None when the run was killed or is still going."""

    path: Path
    start: RunStart
    events: list[Event]

    @property
    def end(self) -> RunEnd | None:
        return next((event for event in reversed(self.events) if isinstance(event, RunEnd)), None)


def read_run(path: Path) -> Recording:
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(t("{path} is over {limit} MB, the limit for a run file.", path=path, limit=MAX_BYTES // 10**6))
    data = path.read_bytes()  # JSON is Unicode, so one damaged byte must not make it look like another encoding
    recorded = list(read_events(path, data.decode(json.detect_encoding(data), "replace").split("\n")))
    if not recorded or not isinstance(recorded[0], RunStart):
        raise _not_a_run(path)
    return Recording(path, recorded[0], recorded)


def read_events(path: Path, lines: list[str]) -> Iterator[Event]:
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    _check_header(path, numbered[0][1] if numbered else "")
    values: dict[int, Json] = {}
    last: dict[tuple[str, str], Prefix] = {}
    for number, text in numbered[1:]:
        try:
            line = json.loads(text)
            if "\\ud" in text:  # it may spell out half of a character
                line = json.loads(well_formed(json.dumps(line, ensure_ascii=False)))
            name = line.pop("type")
            if name == "value":
                values[line["id"]] = dict(line["value"])
            elif name in _event_types():  # later releases may add events without changing the version
                yield _decode(name, line, values, last)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            if number == numbered[-1][0] and isinstance(error, json.JSONDecodeError):
                return  # a kill cut the last line short
            raise UsageError(
                t("{path} is damaged at line {line}. Copy the file again.", path=path, line=number)
            ) from None


def _decode(name: str, line: Json, values: dict[int, Json], last: dict[tuple[str, str], Prefix]) -> Event:
    from runtime.record.recorded_values import check_values  # a run that only writes should not wait for it

    shared: dict[str, Any] = {}
    for key in _LIST_FIELDS:
        if key in line:
            added = [values[number] for number in line[key]["add"]]
            check_values(name, key, added)
            last[name, key] = now = last.get((name, key), Prefix([], 0)).changed(line[key]["keep"], added)
            shared[key] = now if key == "messages" else list(now)  # only the messages grow with the run
            line[key] = []  # validation would copy every message of every request
    if _VALUE_FIELD in line:
        line[_VALUE_FIELD] = values[line[_VALUE_FIELD]]
        check_values(name, _VALUE_FIELD, [line[_VALUE_FIELD]])
    event = _validator(name).validate_python(line)
    return type(event)(**vars(event) | shared)


def _check_header(path: Path, text: str) -> None:
    try:
        header = json.loads(text)
        ours, newer = header["format"] == FORMAT, header["version"] > VERSION
    except (ValueError, LookupError, TypeError, RecursionError):
        raise _not_a_run(path) from None
    if not ours:
        raise _not_a_run(path)
    if newer:
        raise too_new(path, header["version"], VERSION)


def _not_a_run(path: Path) -> UsageError:
    return UsageError(t("{path} is not a run file. `playground runs list` shows the stored runs.", path=path))
