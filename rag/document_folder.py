"""The folder that is indexed when no other is named."""

import shutil
from pathlib import Path

from runtime.sources import environment

SAMPLES = Path(__file__).resolve().parent / "docs"


def document_folder() -> Path:
    """`rag/docs` in a checkout. An installed copy keeps nothing of the user's in site-packages."""
    in_checkout = all((SAMPLES.parents[1] / name).is_file() for name in ("pyproject.toml", ".env.example"))
    return SAMPLES if in_checkout else environment.home() / "docs"


def seeded_document_folder() -> Path:
    if not (folder := document_folder()).exists():
        shutil.copytree(SAMPLES, folder)
    return folder
