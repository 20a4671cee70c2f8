"""The tools that list, read, write and edit a workspace's files."""

from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from rag.document_preprocess.document_parser import is_supported, parse
from rag.document_preprocess.pages import Empty, Unreadable
from runtime.context import RunContext
from runtime.errors import ToolError
from runtime.text.decoding import decode, encode_like, encoding_of
from runtime.threads import in_thread
from runtime.workspace.paths import SKILLS, checked_path, writable_path
from tools.builtin.workspace import pictures
from tools.builtin.workspace.run_workspace import RunWorkspace

PAGE_CHARACTERS = 10_000
# Converted, these could not be edited.
_READ_AS_WRITTEN = (".html", ".htm", ".xhtml", ".json", ".jsonl", ".csv", ".tsv")


async def list_files(ctx: RunContext, path: str = "") -> str:
    """List the workspace's files."""
    here, folder = RunWorkspace.of(ctx), checked_path(path)
    sizes = {entry.path: entry.size for entry in await here.in_turn(lambda: here.folder.listing())}
    if folder.startswith(SKILLS):
        sizes = {name: len(data) for name, data in here.skill_files.items()}
    lines = [
        f"{name} ({size} bytes)" for name, size in sizes.items() if f"{name}/".startswith(f"{folder}/".lstrip("/"))
    ]
    return "\n".join(lines) or "There are no files there."


async def read_file(ctx: RunContext, path: str, offset: Annotated[int, Field(ge=0)] = 0) -> str:
    """Read a text, a document or a picture."""
    here, file = RunWorkspace.of(ctx), PurePosixPath(checked_path(path))
    data = await here.in_turn(lambda: here.read(path))
    if pictures.is_picture(data):
        return await pictures.look_at(ctx, data)
    text = await in_thread(lambda: _text_of(file, data))
    if len(text) > (end := offset + PAGE_CHARACTERS):
        return f"{text[offset:end]}\n[{len(text) - end} more characters: read on with offset {end}.]"
    return text[offset:] or "[There is no text here.]"


async def write_file(ctx: RunContext, path: str, content: str) -> str:
    """Save a text as a file."""
    here, name = RunWorkspace.of(ctx), writable_path(path)
    ctx.emit(await here.in_turn(lambda: here.apply({name: content.encode(errors="replace")})))
    return f"Saved {name}."


async def edit_file(ctx: RunContext, path: str, old_text: str, new_text: str) -> str:
    """Replace one passage of a text file."""
    here, name = RunWorkspace.of(ctx), writable_path(path)
    ctx.emit(await here.in_turn(lambda: here.apply({name: _edited(here.folder.read(name), old_text, new_text)})))
    return f"Edited {name}."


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
