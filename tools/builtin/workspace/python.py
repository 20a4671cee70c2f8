"""`run_python`: a model's code, run in the sandbox on a copy of the workspace."""

import re

from llm.llm_client import client_of
from runtime.context import RunContext
from runtime.errors import Refusal, ToolError
from runtime.text.decoding import encode_like, encoding_of
from runtime.threads import in_thread
from runtime.workspace.folder import Files
from runtime.workspace.paths import SKILLS, writable_path
from tools.builtin.sandbox.common import Limits
from tools.builtin.sandbox.selection import described, ready_sandbox
from tools.builtin.workspace.run_workspace import RunWorkspace
from tools.tool import FunctionTool

_TEXT_FILE = re.compile(r"\.(csv|tsv|txt|md|jsonl?|log|py|sql|srt|vtt|ya?ml|toml|ini)$", re.IGNORECASE)


class PythonTool(FunctionTool):
    def __init__(self, limits: Limits | None = None) -> None:
        super().__init__(self.run_python, example={"code": "print(6 * 7)"})
        self._limits = limits or Limits()

    def describe(self, ctx: RunContext) -> str:
        return f"{self.description} {described(client_of(ctx).settings)}"

    async def run_python(self, ctx: RunContext, code: str) -> str:
        """Run a Python script in the workspace, and get what it prints."""
        here = RunWorkspace.of(ctx)
        if fenced := re.fullmatch(r"\s*```\w*\n(.*?)```\s*", code, re.DOTALL):
            code = fenced[1]
        async with here.turn:
            stored = await in_thread(lambda: here.folder.snapshot() | here.skill_files)
            given = await in_thread(lambda: _in_utf8(stored))
            outcome = await (await ready_sandbox(client_of(ctx).settings)).run(code, given, self._limits)
            changes, refusals = _allowed_changes(given, outcome.files)
            changed = await in_thread(lambda: here.apply(_as_they_were_saved(changes, stored))) if changes else None

        report = [outcome.output.rstrip()]
        if changed and (files := sorted(changed.written + changed.removed)):
            ctx.emit(changed)
            report.append(f"[Files changed: {', '.join(files)}]")
        text = "\n".join(filter(None, report))
        if refusals := list(dict.fromkeys(outcome.refusals + refusals))[:3]:
            raise Refusal(f"{' '.join(refusals)}\n{text}".strip())
        if outcome.failed:
            raise ToolError(text or "The code failed, and printed nothing.")
        return text or "The code ran, and printed nothing."


def _in_utf8(files: Files) -> Files:
    """Code would fail on a table that Excel saved in GBK or UTF-16, so its copy is plain UTF-8."""
    texts = {name: data for name, data in files.items() if _TEXT_FILE.search(name)}
    return files | {name: data.decode(encoding_of(data), "replace").encode() for name, data in texts.items()}


def _as_they_were_saved(changes: dict[str, bytes | None], stored: Files) -> dict[str, bytes | None]:
    saved = dict(changes)
    for name, data in changes.items():
        if data and name in stored and _TEXT_FILE.search(name) and encoding_of(data) == "utf-8":
            saved[name] = encode_like(stored[name], data.decode(errors="replace"))
    return saved


def _allowed_changes(before: Files, after: Files) -> tuple[dict[str, bytes | None], list[str]]:
    changes: dict[str, bytes | None] = {}
    refusals = []
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) != after.get(name) and not (name.startswith(f"{SKILLS}/") and name.endswith("/")):
            try:
                changes[writable_path(name) + "/" * name.endswith("/")] = after.get(name)
            except ToolError as refusal:
                refusals.append(str(refusal))
    return changes, refusals
