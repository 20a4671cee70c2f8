"""Going through all that is stored, to blank forgotten words. A file is replaced whole or not at all.

Whatever tells which records have seen the words is changed last, so a sweep that was killed can simply be done again.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from database.forgetting.words import Words
from database.record import Record
from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t, translate_later
from runtime.record.run_store import RunStore, id_of, summarise
from runtime.record.whole_file import write_whole
from runtime.secrets import redact
from runtime.settings import PersonalSettings, in_home
from runtime.sources.environment import owners_home
from runtime.text.strings import well_formed

_NOTICE = {"type": "notice", "text": translate_later("Some words of this run have been forgotten."), "values": {}}
_HISTORY = "input-history.txt"
_OF_THE_SESSION = "session = coalesce(?, session)"


@dataclass
class Swept:
    conversations: int = 0
    runs: int = 0
    others: int = 0  # experiments, saved evaluations and the input history

    def __add__(self, more: "Swept") -> "Swept":
        return Swept(self.conversations + more.conversations, self.runs + more.runs, self.others + more.others)

    def __str__(self) -> str:
        return t(
            "The words are blanked out. Conversations: {conversations}; runs: {runs}; other files: {others}.",
            **vars(self),
        )


def sweep(db: Record, words: Words, session: str | None = None) -> Swept:
    """With a `session`, the conversations and runs of the others stay as they are."""
    home, swept = db.settings.playground_home, Swept()
    parents = dict(_runs_of(home, session))
    holding = {path for path in parents if words.are_in(_lines_of(path))}
    seen_by = _runs_that_have_seen(db, words, session, set(map(id_of, holding)))
    seen_by |= {id_of(path) for path, parent in parents.items() if parent in seen_by}

    def blank_run(path: Path) -> bool:
        return _rewrite(path, lambda line: words.blanked(line, has_seen_them=id_of(path) in seen_by), _NOTICE)

    def blank_result(line: Any) -> Any:
        is_ours = not seen_by.isdisjoint(re.findall(r'"run_id": "(\w+)"', json.dumps(line)))
        return words.blanked(line, has_seen_them=is_ours) if is_ours or session is None else line

    swept.others = sum(_rewrite(path, blank_result) for path in _results_in(home))
    swept.runs = sum(blank_run(path) for path in parents if id_of(path) in seen_by and path not in holding)
    swept.conversations = _blank_conversations(db, words, session, seen_by)
    swept.runs += sum(map(blank_run, holding))
    swept.others += _rewrite_history(home, lambda typed: words.blanked(typed, has_seen_them=False))
    models_home = owners_home() if isinstance(db.settings, PersonalSettings) else home  # one model serves a whole class
    for saved_prompt in models_home.glob("cache/prompts/*"):  # the embedded model's; they name topics and documents
        saved_prompt.unlink(missing_ok=True)
    return swept


def with_accounts(db: Record) -> Iterator[Record]:
    """`db`, and then the record of each account in its home folder. An account's log is emptied after its turn."""
    yield db
    for home in sorted(filter(Path.is_dir, db.settings.playground_home.glob("people/*"))):
        with closing(Record(in_home(db.settings, home))) as record:
            yield record
            record.scrub()


def stored_passages(db: Record, sources: Collection[str]) -> set[str]:
    """The texts that runs and conversations keep of these documents, in any of their versions."""
    values = [line.get("value") for path in RunStore(db.settings.playground_home).paths() for line in _lines_of(path)]
    with db.read() as connection:
        values += [
            one for (listed,) in connection.execute("SELECT passages FROM exchanges") for one in json.loads(listed)
        ]
    passages = (one for one in values if isinstance(one, dict) and "number" in one and one.get("source") in sources)
    # After a mere space, the text's first word would pass for a name, and each "the" would be blanked.
    return {f"{one.get('heading') or ''}\n\n{one['text']}" for one in passages}


def delete_traces_of(home: Path, tasks: dict[str, str]) -> None:
    """For runs that are about to be deleted, by id: their experiments, their saved results, and what was typed."""
    for path in _results_in(home):
        lines = path.read_bytes().split(b"\n")
        kept = [
            line for line in lines if tasks.keys().isdisjoint(re.findall(r'"run_id": "(\w+)"', line.decode("latin-1")))
        ]
        if kept != lines:
            write_whole(path, b"\n".join(kept)) if any(kept) else path.unlink()
    typed = set(tasks.values())
    _rewrite_history(home, lambda entry: "" if entry.strip() in typed else entry)


def _runs_of(home: Path, session: str | None) -> Iterator[tuple[Path, str | None]]:
    """Each with its parent. A damaged one may be anybody's."""
    for path in RunStore(home).paths():
        try:
            if session in (None, (run := summarise(path)).session):
                yield path, run.parent
        except UsageError:
            yield path, None
        except FileNotFoundError:
            pass


def _results_in(home: Path) -> list[Path]:
    return [*home.glob("experiments/*.json"), *home.glob("evaluations/*.jsonl"), *home.glob("evaluations/*.json")]


def _runs_that_have_seen(db: Record, words: Words, session: str | None, holding: set[str]) -> set[str]:
    """Those that hold the words, and the other turns of their conversations."""
    select = "SELECT c.id, run_id, messages FROM conversations c JOIN exchanges ON conversation = c.id"
    with db.read() as connection:
        turns = connection.execute(f"{select} WHERE {_OF_THE_SESSION}", (session,)).fetchall()
    talks = {talk for talk, run_id, messages in turns if run_id in holding or words.are_in(json.loads(messages))}
    return holding | {run_id for talk, run_id, _ in turns if talk in talks}


def _blank_conversations(db: Record, words: Words, session: str | None, seen_by: Collection[str]) -> int:
    changed = set()
    with db.write() as connection:
        for talk in connection.execute(f"SELECT * FROM conversations WHERE {_OF_THE_SESSION}", (session,)).fetchall():
            turns = connection.execute("SELECT * FROM exchanges WHERE conversation = ?", (talk["id"],)).fetchall()
            has_seen_them = any(turn["run_id"] in seen_by for turn in turns)
            cells = [("conversations", talk, column) for column in ("notes", "seen", "worlds")]
            cells += [("exchanges", turn, column) for turn in turns for column in ("messages", "passages")]
            for table, row, column in cells:
                old = row[column] if column == "notes" else json.loads(row[column])
                if (new := words.blanked(old, has_seen_them=has_seen_them)) != old:
                    text = new if column == "notes" else json.dumps(new, ensure_ascii=False)
                    connection.execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", (text, row["id"]))
                    changed.add(talk["id"])
        for number, turn in connection.execute(
            f"SELECT id, turn FROM waiting_turns WHERE {_OF_THE_SESSION}", (session,)
        ).fetchall():
            text = json.dumps(words.blanked(json.loads(turn), has_seen_them=False), ensure_ascii=False)
            connection.execute("UPDATE waiting_turns SET turn = ? WHERE id = ?", (text, number))
    return len(changed)


def _lines_of(path: Path) -> list[Any]:
    """As JSON. A line that a kill has cut short is kept as the text of an object with no other field."""
    lines = []
    with suppress(FileNotFoundError):
        for line in filter(None, path.read_bytes().decode(errors="replace").split("\n")):
            try:
                lines.append(dict(json.loads(line)))
            except (ValueError, TypeError, RecursionError):
                lines.append({"": line})
    return lines


def _rewrite(path: Path, change: Callable[[Json], Json], notice: Json | None = None) -> bool:
    """A run that is still going may add to its file meanwhile. It is then read again."""
    while (new := list(map(change, old := _lines_of(path)))) != old:
        new[2:2] = [notice] if notice and notice not in new else []  # after the header and the run's start
        text = "".join(f"{line[''] if '' in line else json.dumps(line, ensure_ascii=not notice)}\n" for line in new)
        if _lines_of(path) == old:
            write_whole(path, well_formed(redact(text)).encode())
            return True
    return False


def _rewrite_history(home: Path, change: Callable[[str], str]) -> bool:
    """An entry is a line with its time, and then its lines, each after a plus sign."""

    def changed(entry: re.Match[str]) -> str:
        typed = change(re.sub(r"(?m)^\+", "", entry[2]))
        return entry[1] + re.sub(r"(?m)^(?=.|\n)", "+", typed) if typed else ""

    old = (home / _HISTORY).read_bytes().decode(errors="replace") if (home / _HISTORY).exists() else ""
    if (new := re.sub(r"(?m)^(#.*\n)((?:\+.*\n?)+)", changed, old)) != old:
        write_whole(home / _HISTORY, new.encode())
    return new != old
