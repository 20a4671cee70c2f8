from typing import Any

from lab.course.running import Bench
from rag.document_folder import SAMPLES


def run(code: Any, bench: Bench, task: str) -> object:
    """Each section of the sample documents is a passage."""
    sections = [section for file in sorted(SAMPLES.glob("*.md")) for section in file.read_text("utf-8").split("\n## ")]
    return code.answer(bench.model, task, [" ".join(section.split()) for section in sections])
