"""A session: a named space that owns conversations, memories, a persona and a workspace."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from database.forgetting.sweep import delete_traces_of
from llm.messages import text_of
from memory.keeper import MemoryKeeper, get_memory_keeper
from runtime.errors import NotFound, UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.record.run_store import RunStore, RunSummary, summarise
from runtime.text.names import checked_name
from runtime.threads import in_thread
from runtime.workspace.folder import MAX_UPLOAD_BYTES, FileInfo, Workspace, too_large_to_upload
from runtime.workspace.paths import MEMORY


@dataclass(frozen=True)
class SessionSummary:
    id: str
    turns: int
    memories: int
    files: int
    last_used: str  # empty if that is not known


class Session:
    """It comes to exist when something is first stored in it."""

    def __init__(self, name: str, keeper: MemoryKeeper | None = None) -> None:
        self.name, self._keeper = checked_name(name), keeper or get_memory_keeper()
        self._db = self._keeper.store.db
        self._home = self._db.settings.playground_home
        self.workspace = Workspace.of(self._home, self.name)

    def require(self) -> "Session":
        summary = self.summary()
        if not (summary.last_used or summary.memories or self.workspace.root.exists() or any(self.runs(1))):
            raise NotFound(
                t("There is no session called {name}. `playground sessions list` shows them.", name=self.name)
            )
        return self

    def summary(self) -> SessionSummary:
        counted = self._rows(
            "SELECT count(e.id), max(coalesce(e.created_at, c.created_at)) "
            "FROM conversations c LEFT JOIN exchanges e ON conversation = c.id WHERE session = ?"
        )
        turns, last_turn = counted[0] if counted else (0, None)
        files, collection = self.workspace.listing(), self._keeper.store.collection(self.name)
        times = [
            datetime.fromtimestamp(file.modified, UTC).isoformat(timespec="seconds")
            for file in files
            if file.path != MEMORY
        ]
        return SessionSummary(
            self.name, turns, collection.entries if collection else 0, len(files), max([last_turn or "", *times])
        )

    def files(self) -> list[FileInfo]:
        self.refresh_memory_view()
        return self.workspace.listing()

    def refresh_memory_view(self) -> None:
        self._keeper.store.publish(self.name)

    def upload_from(self, path: Path) -> str:
        if not path.is_file():
            raise UsageError(t("{path} is not a file. Check the path.", path=path))
        if path.stat().st_size > MAX_UPLOAD_BYTES:
            raise too_large_to_upload()
        return self.workspace.upload(path.name, path.read_bytes())

    def conversations(self) -> list[Json]:
        """Newest first, each with its first question. The newest is the one that is resumed."""
        rows = self._rows(
            "SELECT c.id, c.created_at, count(e.id), min(e.id), e.messages, "
            "(SELECT run_id FROM attempts a WHERE a.conversation = c.id ORDER BY a.rowid) FROM conversations c "
            "LEFT JOIN exchanges e ON conversation = c.id WHERE session = ? GROUP BY c.id ORDER BY c.id DESC"
        )
        return [
            {
                "id": number,
                "started_at": at,
                "turns": turns,
                "opening": text_of(json.loads(first)[0])[:200] if first else "",
                "attempt": attempt,  # the first run that was begun in it, if that is known
            }
            for number, at, turns, _, first, attempt in rows
        ]

    def turns(self, conversation: int, *, attempts: bool = False) -> list[Json]:
        """With `attempts`, also those that got no answer. Such a turn has only a `run_id`."""
        rows = self._rows(
            "SELECT e.id, run_id, messages FROM conversations c JOIN exchanges e ON conversation = c.id "
            "WHERE session = ? AND c.id = ? ORDER BY e.id",
            conversation,
        )
        placed: list[tuple[int, Json]] = []
        for position, run_id, stored in rows:
            messages = json.loads(stored)
            placed.append(
                (position, {"run_id": run_id, "question": text_of(messages[0]), "answer": text_of(messages[-1])})
            )
        if attempts:
            answered = {run_id for _, run_id, _ in rows}
            begun = self._rows(
                "SELECT after_exchange, run_id FROM conversations c JOIN attempts a ON conversation = c.id "
                "WHERE session = ? AND c.id = ? ORDER BY a.rowid",
                conversation,
            )
            placed += [(position, {"run_id": run_id}) for position, run_id in begun if run_id not in answered]
        return [turn for _, turn in sorted(placed, key=lambda pair: pair[0])]

    def runs(self, most: int | None = None) -> dict[Path, RunSummary]:
        """Newest first."""
        found: dict[Path, RunSummary] = {}
        for path in RunStore(self._home).paths():
            with suppress(UsageError, FileNotFoundError):  # damaged, or deleted meanwhile
                if (run := summarise(path)).session == self.name:
                    found[path] = run
            if len(found) == most:
                break
        return found

    async def reset(self, *, runs: bool = False) -> None:
        """Remove its conversations, memories, persona and files, and with `runs` the runs and experiments too."""
        await in_thread(self._clear)
        if runs:
            await self._keeper.settled(self.name)  # a turn that is being read has a run file open
            doomed = await in_thread(self.runs)
            await in_thread(lambda: delete_traces_of(self._home, {run.run_id: run.task for run in doomed.values()}))
            for path in doomed:
                path.unlink(missing_ok=True)

    def _clear(self) -> None:
        self.workspace.delete()
        with self._db.write() as db:
            db.execute("DELETE FROM conversations WHERE session = ?", (self.name,))
        self._keeper.store.clear(self.name)

    def _rows(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        if not self._db.path.exists():
            return []
        with self._db.read() as db:
            return list(map(tuple, db.execute(query, (self.name, *values))))


def all_sessions(keeper: MemoryKeeper | None = None) -> list[SessionSummary]:
    """The most recently used first."""
    store = (keeper := keeper or get_memory_keeper()).store
    names = {*store.names(), *(one.session for one in Workspace.all_in(store.db.settings.playground_home))} - {""}
    if store.db.path.exists():
        with store.db.read() as db:
            names |= {name for (name,) in db.execute("SELECT DISTINCT session FROM conversations")}
    summaries = [Session(name, keeper).summary() for name in sorted(names)]
    return sorted(summaries, key=lambda summary: summary.last_used, reverse=True)
