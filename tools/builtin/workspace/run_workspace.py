"""What the workspace tools share for the length of one run: the folder, the skills, and whose turn it is."""

import asyncio
import tempfile
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from llm.llm_client import client_of
from runtime.context import RunContext
from runtime.events import FilesChanged
from runtime.threads import in_thread
from runtime.workspace.folder import Files, NoSuchFile, Workspace
from runtime.workspace.paths import MEMORY, PERSONA, checked_path
from tools.builtin.sandbox.common import lay_out
from tools.builtin.workspace.skills import Skill, load_skills

T = TypeVar("T")

MOST_BYTES_NOTED = 200_000  # of a file's earlier content, in the run file

Before = dict[str, str | None]  # as in the event FilesChanged


def start_from(ctx: RunContext, before: Before) -> None:
    """For a fork: its copy of the workspace gets these files back as its original found them."""
    ctx.keep("files before", Before).update(before)


class RunWorkspace:
    def __init__(self, ctx: RunContext) -> None:
        self._ctx, self._settings = ctx, client_of(ctx).settings
        # Models write a file and run it in one turn, so calls go one at a time, in their order.
        self.turn = asyncio.Lock()
        self._noted: set[str] = set()

    @classmethod
    def of(cls, ctx: RunContext) -> "RunWorkspace":
        return ctx.keep("workspace", lambda: cls(ctx))

    async def in_turn(self, work: Callable[[], T]) -> T:
        async with self.turn:
            return await in_thread(work)

    @cached_property
    def folder(self) -> Workspace:
        """A comparison or a fork gets a copy, which is thrown away at its end."""
        real = Workspace.of(self._settings.playground_home, self._ctx.session)
        if not self._ctx.isolated:
            return real
        copy = Workspace(
            Path(self._ctx.resources.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        )
        lay_out({name: data for name, data in real.snapshot().items() if name not in (PERSONA, MEMORY)}, copy.root)
        before = self._ctx.keep("files before", Before)
        copy.apply({name: None if text is None else text.encode("latin-1", "replace") for name, text in before.items()})
        return copy

    def apply(self, changes: Mapping[str, bytes | None]) -> FilesChanged:
        """Makes the changes, and notes what each file held before this run first changed it."""
        files, before = {name: data for name, data in changes.items() if not name.endswith("/")}, Before()
        for name in files.keys() - self._noted:
            try:
                if len(data := self.folder.read(name)) <= MOST_BYTES_NOTED:
                    before[name] = data.decode("latin-1")
            except NoSuchFile:
                before[name] = None
        self.folder.apply(changes)
        self._noted |= files.keys()
        written = [name for name, content in files.items() if content is not None]
        return FilesChanged(written=written, removed=[name for name in files if name not in written], before=before)

    @cached_property
    def skills(self) -> list[Skill]:
        return load_skills(self._settings.skills_dir, self._ctx)

    @cached_property
    def skill_files(self) -> Files:
        return {path: data for skill in self.skills for path, data in skill.files.items()}

    def read(self, path: str) -> bytes:
        name = checked_path(path)
        return self.skill_files[name] if name in self.skill_files else self.folder.read(name)
