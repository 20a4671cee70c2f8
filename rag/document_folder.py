"""The folder that is indexed when no other is named."""

import shutil
from pathlib import Path

from runtime.sources import environment
from runtime.sources.person import person

SAMPLES = Path(__file__).resolve().parent / "docs"
SAMPLE_NAMES = ("lantern-library.md", "海風單車行.md", "青石茶馆.md")  # the owner's own files may lie beside them


def document_folder() -> Path:
    """`rag/docs` in a checkout. An installed copy keeps nothing of the user's in site-packages."""
    in_checkout = all((SAMPLES.parents[1] / name).is_file() for name in ("pyproject.toml", ".env.example"))
    return SAMPLES if in_checkout and not person.get() else environment.home() / "docs"


def seeded_document_folder() -> Path:
    if not (folder := document_folder()).exists():
        folder.mkdir(parents=True)
        for sample in filter(Path.exists, (SAMPLES / name for name in SAMPLE_NAMES)):
            shutil.copyfile(sample, folder / sample.name)
    return folder
