"""Showing a picture to the model, and making one."""

import base64
import io
import re
import warnings
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from llm.llm_client import client_of
from rag.document_preprocess.ocr import on_paper
from runtime.context import RunContext
from runtime.errors import ModelError, ToolError, describe
from runtime.events import FilesChanged, Json
from runtime.threads import in_thread
from runtime.workspace.folder import MAX_UPLOAD_BYTES
from runtime.workspace.paths import writable_path
from tools.builtin.http.host_guard import ANY_PUBLIC, HostGuard
from tools.builtin.workspace.run_workspace import RunWorkspace

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 1536  # as sent. Providers scale larger ones down anyway
MAX_PIXELS = 60_000_000

_SIGNATURES = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*", re.DOTALL)
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_ABOUT_PICTURES = re.compile(r"image|vision|multi.?modal|\bVLM\b|content.{0,40}(string|type)", re.IGNORECASE)
_CANNOT_SEE = "This is a picture, and the model in use does not take pictures. Tell the user so, and do not guess."


def is_picture(data: bytes) -> bool:
    return bool(_SIGNATURES.match(data))


async def look_at(ctx: RunContext, data: bytes) -> str:
    """The picture goes into a model call of its own, so that it is not sent again with every later step and turn."""
    if (llm := client_of(ctx)).provider.name == "local":
        return _CANNOT_SEE
    request = ctx.prompt(Path(__file__).parents[1] / "prompts" / "look.md", task=ctx.task or "-")
    picture = {"type": "image_url", "image_url": {"url": await in_thread(lambda: _as_data_url(data))}}
    message: Json = {"role": "user", "content": [{"type": "text", "text": request}, picture]}
    try:
        reply = await llm.complete(ctx, [message], role="chat_agent", model=ctx.model)
    except ModelError as error:
        if _ABOUT_PICTURES.search(str(error)):
            return _CANNOT_SEE
        raise
    return reply.text


def _opened(data: bytes) -> "Image":
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"over {MAX_PIXELS // 10**6} megapixels")
            image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ToolError(f"The picture cannot be read ({describe(error)}).") from None
    return image


def _as_data_url(data: bytes) -> str:
    """Without its metadata, which may hold the place where it was taken."""
    on_paper(_opened(data), LONGEST_SIDE).save(saved := io.BytesIO(), "JPEG", quality=88)
    return f"data:image/jpeg;base64,{base64.b64encode(saved.getvalue()).decode()}"


async def generate_image(ctx: RunContext, prompt: str, path: str = "picture.png") -> str:
    """Make a picture from a description, and save it."""
    from llm.images import generate
    from tools.builtin.http.fetch import download

    here, wanted = RunWorkspace.of(ctx), PurePosixPath(writable_path(path))
    made, server = await generate(client_of(ctx), prompt)
    data = made if isinstance(made, bytes) else await download(made, HostGuard([server, ANY_PUBLIC]), MAX_UPLOAD_BYTES)
    kind = (await in_thread(lambda: _opened(data))).format or ""
    target = str(wanted.with_suffix({"JPEG": ".jpg", "MPO": ".jpg"}.get(kind, f".{kind.lower()}")))
    name = await here.in_turn(lambda: here.folder.add(target, data))
    ctx.emit(FilesChanged(written=[name]))
    return f"Saved {name}."
