"""Reading the text in a picture, with RapidOCR. It is the `ocr` extra, and its package holds its models."""

import io
import os
import threading
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from rag.document_preprocess.pages import Page, Unreadable, too_large
from runtime.i18n import t
from runtime.threads import stop_if_abandoned

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
LONGEST_SIDE = 2000  # pixels; the engine would shrink anything larger
MAX_PIXELS = 80_000_000
MAX_FRAMES = 500
_one_at_a_time = threading.Lock()


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def how_to_install() -> str:
    return t("reading pictures and scans needs the ocr extra: {command}", command='pip install ".[ocr]"')


def no_text() -> Unreadable:
    if is_installed():
        return Unreadable(t("it has no text, and OCR found none in its pictures"))
    return Unreadable(t("it has no text, so it is probably scanned; {advice}", advice=how_to_install()))


def picture_pages(data: bytes) -> list[Page]:
    """Only a TIFF file has several, as scanners write them."""
    from PIL import Image

    with Image.open(io.BytesIO(data)) as file:
        count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
        if count > MAX_FRAMES:
            raise too_large(t("{limit} pages", limit=MAX_FRAMES))
        pages = []
        for index in range(count):
            file.seek(index)
            if file.width * file.height > MAX_PIXELS:
                raise too_large(t("{limit} pixels", limit=f"{MAX_PIXELS:,}"))
            pages.append(Page(text_in(file), index + 1 if count > 1 else None))
    return pages


def on_paper(picture: "Image", longest_side: int) -> "Image":
    """Upright, on white, and no larger than asked."""
    from PIL import Image, ImageOps

    picture = ImageOps.exif_transpose(picture).convert("RGBA")
    picture.thumbnail((longest_side, longest_side))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def text_in(picture: "Image") -> str:
    """Pieces that stand side by side, like the cells of a table, stay on one line."""
    stop_if_abandoned()
    picture = on_paper(picture, LONGEST_SIDE)
    with _one_at_a_time:
        found = _engine()(picture)
    text, bottom = "", -1.0
    for box, words in zip(found.boxes, found.txts, strict=True) if getattr(found, "txts", None) else ():
        text += (" " if box[:, 1].mean() < bottom else "\n") + words
        bottom = box[:, 1].max()
    return text.strip()


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical"})
