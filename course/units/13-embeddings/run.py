import re
from typing import Any

from course.running import Bench
from llm.encoders.selection import get_embedder
from rag.document_folder import SAMPLES


def run(code: Any, bench: Bench, task: str) -> object:
    """Only the embedder runs, so that the result is the search's alone."""

    def embed(text: str) -> object:
        return next(get_embedder().embed([text], as_query=text == task)).tolist()

    documents = [" ".join(file.read_text("utf-8").replace("#", "").split()) for file in sorted(SAMPLES.glob("*.md"))]
    passages = [chunk for text in documents for chunk in code.chunks(re.split(r"(?<=[.。])\s+|(?<=。)(?=\S)", text))]
    return "\n\n".join(code.nearest(embed, task, passages))
