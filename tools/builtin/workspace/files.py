"""The tools that list, read, write and edit a workspace's files."""

from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from llm.llm_client import LLMClient
from rag.document_preprocess.document_parser import Empty, Unreadable, is_supported, parse
from runtime.context import RunContext
from runtime.decoding import decode, encode_like, encoding_of
from runtime.errors import ToolError
from runtime.events import FilesChanged
from runtime.threads import in_thread
from runtime.workspace_paths import SKILLS, checked_path, writable_path
from tools.builtin.workspace import pictures
from tools.builtin.workspace.desk import Desk

PAGE_CHARACTERS = 10_000
_READ_AS_WRITTEN = (".html", ".htm", ".xhtml", ".json", ".csv", ".tsv")  # converted, they could not be edited


class FileTools:
    def __init__(self, llm: LLMClient, model: str | None) -> None:
        self._llm, self._model = llm, model

    async def list_files(self, ctx: RunContext, path: str = "") -> str:
        """List the workspace's files."""
        desk, folder = self._desk(ctx), checked_path(path)
        sizes = {entry.path: entry.size for entry in await desk.in_turn(lambda: desk.workspace.listing())}
        if folder.startswith(SKILLS):
            sizes = {name: len(data) for name, data in desk.skill_files.items()}
        lines = [
            f"{name} ({size} bytes)" for name, size in sizes.items() if f"{name}/".startswith(f"{folder}/".lstrip("/"))
        ]
        return "\n".join(lines) or "There are no files there."

    async def read_file(self, ctx: RunContext, path: str, offset: Annotated[int, Field(ge=0)] = 0) -> str:
        """Read a text, a document or a picture."""
        desk, file = self._desk(ctx), PurePosixPath(checked_path(path))
        data = await desk.in_turn(lambda: desk.read(path))
        if pictures.is_picture(data):
            return await pictures.look_at(ctx, self._llm, self._model, data)
        text = await in_thread(lambda: _text_of(file, data))
        if len(text) > (end := offset + PAGE_CHARACTERS):
            return f"{text[offset:end]}\n[{len(text) - end} more characters: read on with offset {end}.]"
        return text[offset:] or "[There is no text here.]"

    async def write_file(self, ctx: RunContext, path: str, content: str) -> str:
        """Save a text as a file."""
        desk = self._desk(ctx)
        name = await desk.in_turn(lambda: desk.workspace.write(path, content.encode(errors="replace")))
        ctx.emit(FilesChanged(written=[name]))
        return f"Saved {name}."

    async def edit_file(self, ctx: RunContext, path: str, old_text: str, new_text: str) -> str:
        """Replace one passage of a text file."""
        desk, name = self._desk(ctx), writable_path(path)
        await desk.in_turn(lambda: desk.workspace.write(name, _edited(desk.workspace.read(name), old_text, new_text)))
        ctx.emit(FilesChanged(written=[name]))
        return f"Edited {name}."

    def _desk(self, ctx: RunContext) -> Desk:
        return Desk.of(ctx, self._llm.settings)


def _text_of(file: PurePosixPath, data: bytes) -> str:
    kind = file.suffix.lower()
    as_written = kind in _READ_AS_WRITTEN or not is_supported(file)
    try:
        pages = parse(data, ".txt" if as_written else kind)
    except Empty:
        return decode(data) if as_written else ""
    except Unreadable as error:
        raise ToolError(f"{file} cannot be read: {error}.") from None
    if as_written:
        return decode(data)
    return "\n\n".join(f"[page {page.number}]\n{page.text}" if page.number else page.text for page in pages)


def _edited(data: bytes, old: str, new: str) -> bytes:
    """The file keeps its encoding and its line ends."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeError:
        raise ToolError("That is not a text file, so it cannot be edited.") from None
    if "\r\n" in text:
        old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
    if not old or (count := text.count(old)) == 0:
        raise ToolError("old_text is not in the file. Read the file, and copy the passage exactly.")
    if count > 1:
        raise ToolError(f"old_text is in the file {count} times. Give more of the text around it.")
    return encode_like(data, text.replace(old, new))
