import re
from typing import Any

from course.running import Bench
from rag.document_folder import SAMPLES


def run(code: Any, bench: Bench, task: str) -> object:
    """Each section of the sample documents is a passage."""
    sections = [section for file in sorted(SAMPLES.glob("*.md")) for section in file.read_text("utf-8").split("\n## ")]
    answer = code.answer(bench.model, task, [" ".join(section.split()) for section in sections])
    return re.sub(r"\[(\d+)\]", r"(\1)", str(answer))  # the playground would look for [1] among its own passages
