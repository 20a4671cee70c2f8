"""A Jupyter notebook: its text, its code, and what the code printed."""

import json
import re
from collections.abc import Iterator

from rag.document_preprocess import markup
from runtime.events import Json

_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def notebook_text(text: str) -> str:
    return "\n\n".join(part for cell in json.loads(text)["cells"] for part in _parts_of(cell) if part.strip("`\n"))


def _parts_of(cell: Json) -> Iterator[str]:
    source = "".join(cell.get("source", ""))
    yield source if cell.get("cell_type") == "markdown" else _fenced(source)
    for output in cell.get("outputs", ()):
        data = output.get("data", {})
        if "text/markdown" in data:
            yield "".join(data["text/markdown"])
        elif "<table" in (html := "".join(data.get("text/html", ""))) or (html and "text/plain" not in data):
            yield markup.convert("HtmlConverter", html.encode(errors="replace"))
        elif "ename" in output:
            yield _fenced(f"{output['ename']}: {output.get('evalue', '')}")
        else:
            yield _fenced("".join(output.get("text") or data.get("text/plain", "")))


def _fenced(text: str) -> str:
    """So that a line that starts with # is no heading."""
    return f"````\n{_COLOURS.sub('', text).rstrip()}\n````"
