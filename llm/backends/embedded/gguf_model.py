"""Finding a model's GGUF file, which holds its quantised weights: on disk, in the hub's cache, or by a download."""

import re
from pathlib import Path

from llm import hub
from llm.backends.embedded import disk_and_memory
from llm.backends.embedded.catalog import source_of
from runtime.errors import ModelError, UsageError
from runtime.i18n import t
from runtime.settings import Settings
from runtime.sources.environment import user_path

TEMPLATES = Path(__file__).parent / "templates"
_USUAL_QUANTISATIONS = ("q4_k_m", "q4_0", "q8_0")  # best first, for a name that asks for none
_ON_THE_HUB = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)(?:[:/](?P<wanted>.+))?")
_PART = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")  # a large model comes in numbered files
_ARCHITECTURE = re.compile(rb"general\.architecture.{12}([a-z0-9_-]+)", re.DOTALL)
_BYTES_A_TOKEN = 100_000  # of the context, for a model of a few billion weights
_OTHER_BYTES = 750_000_000  # earlier prompts, and room to compute in


def on_disk(settings: Settings, name: str) -> Path | None:
    """Asks nothing of the network, so a model that was fetched once starts offline."""
    if (path := user_path(name)).is_file():
        return path.resolve()
    repository, wanted = _split(name)
    for folder in [path] if path.is_dir() else hub.cached_folders(settings, repository):
        if chosen := _choose(hub.files_in(folder), wanted):
            return (folder / chosen[0]).absolute()
    return None


def download(settings: Settings, name: str, context_tokens: int) -> Path:
    repository, wanted = _split(name)
    if not _ON_THE_HUB.fullmatch(repository) and not hub.local_folder(name):
        raise ModelError(
            t(
                "There is no model file called {name}. Set LLM_MODEL to a .gguf file, to a hub name such as "
                "Qwen/Qwen3-4B-GGUF, or to a name that `playground setup` lists.",
                name=name,
            )
        )
    planned = hub.plan_download(settings, repository, lambda files: _choose(files, wanted))
    if not planned.sizes and wanted:
        raise ModelError(
            t("{model} has no GGUF file for {wanted}. Correct LLM_MODEL.", model=repository, wanted=wanted)
        )
    if not planned.sizes:
        raise UsageError(
            t(
                "{model} has no GGUF file. Set LLM_MODEL to its GGUF version, which is often called {model}-GGUF.",
                model=name,
            )
        )
    memory = _memory_for(sum(planned.sizes.values()), context_tokens)
    disk_and_memory.check_before_download(settings, planned, disk=planned.missing_bytes, memory=memory)
    return hub.fetch(settings, planned) / next(iter(planned.sizes))


def memory_needed(file: Path, context_tokens: int) -> int:
    parts = _PART.search(file.name)
    return _memory_for(file.stat().st_size * (int(parts[1]) if parts else 1), context_tokens)


def chat_template(file: Path) -> str:
    """The template that turns messages into this model's prompt. Empty, to use the one in the file."""
    with file.open("rb") as opened:
        header = opened.read(4096)
    if not header.startswith(b"GGUF"):
        raise ModelError(t("{path} is not a GGUF file. Download it again, or correct LLM_MODEL.", path=file))
    architecture = _ARCHITECTURE.search(header)
    own = TEMPLATES / f"{architecture[1].decode() if architecture else ''}.jinja"
    return own.read_text(encoding="utf-8") if own.is_file() else ""


def _memory_for(weights: int, context_tokens: int) -> int:
    return weights + context_tokens * _BYTES_A_TOKEN + _OTHER_BYTES


def _split(name: str) -> tuple[str, str]:
    """The repository or folder, and which of its files is wanted, by quantisation or by name."""
    found = None if hub.local_folder(name) else _ON_THE_HUB.fullmatch(source_of(name).removeprefix("hf.co/"))
    if not found or found["repository"].endswith(".gguf"):  # a path that does not exist
        return (name, "") if hub.local_folder(name) else ("", "")
    return found["repository"], found["wanted"] or ""


def _choose(files: list[str], wanted: str) -> list[str]:
    """One file, or all the parts of one. A file named mmproj is for pictures, and is no model."""
    models = sorted((file for file in files if file.endswith(".gguf") and "mmproj" not in file), key=len)
    for words in [wanted] if wanted else [*_USUAL_QUANTISATIONS, "gguf"]:
        for file in models:
            if re.search(rf"(?<![a-z0-9]){re.escape(words)}(?!\w)", file, re.IGNORECASE):
                parts = sorted(other for other in models if _PART.sub("", other) == _PART.sub("", file))
                count = _PART.search(file)
                return parts if len(parts) == (int(count[1]) if count else 1) else []
    return []
