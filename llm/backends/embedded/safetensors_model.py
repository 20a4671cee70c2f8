"""A model that has no GGUF file. mistral.rs, from the `safetensors` extra, quantises it once and then runs it."""

import importlib.util
import shutil
from pathlib import Path

from llm import hub
from llm.backends.embedded import room
from llm.backends.embedded.server_process import ServerProcess
from runtime.errors import ModelError, UsageError
from runtime.i18n import t
from runtime.settings import Settings
from runtime.terminal import screen

SERVER = Path(__file__).with_name("serve_safetensors.py")
FORMER_DEFAULTS = ("Qwen/Qwen3-1.7B", "HuggingFaceTB/SmolLM2-1.7B-Instruct")  # a user may still have one prepared

# As multiples of the size of the 16-bit weights.
_QUANTISED_SIZE = 0.45
_MEMORY = 1.6


def has_runtime() -> bool:
    return importlib.util.find_spec("mistralrs") is not None


def on_disk(settings: Settings, name: str) -> Path | None:
    return folder if (folder := _quantised_folder(settings, name)).is_dir() else None


def memory_needed(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.iterdir()) / _QUANTISED_SIZE * _MEMORY


def require_runtime(name: str) -> None:
    if not has_runtime():
        raise UsageError(
            t(
                "{model} has safetensors weights, which need the `safetensors` extra. In the clone, run "
                '`uv tool install ".[web,safetensors]"` or `pip install ".[safetensors]"`. '
                "Or run `playground setup`, and choose a GGUF model.",
                model=name,
            )
        )


def prepare(settings: Settings, name: str) -> Path:
    """Download and quantise. Returns the folder of the quantised model."""
    download = hub.plan_download(settings, name, chat_model_files)
    if not any(file.endswith(".safetensors") for file in download.sizes):
        raise ModelError(t("{model} has neither GGUF nor safetensors weights. Choose another LLM_MODEL.", model=name))
    require_runtime(name)
    with hub.building(target := _quantised_folder(settings, name)) as scratch:
        if scratch:
            weights = sum(download.sizes.values())
            disk = download.missing_bytes + weights * _QUANTISED_SIZE
            room.check_before_download(settings, download, disk=disk, memory=weights * _MEMORY)
            source = hub.fetch(settings, download)
            with screen.progress(t("Quantising {model}, this once", model=name), None):
                ServerProcess(SERVER, model=str(source), quantise_into=str(scratch)).wait()
            for template in source.glob("*.jinja"):
                shutil.copyfile(template, scratch / template.name)
    return target


def _quantised_folder(settings: Settings, name: str) -> Path:
    return hub.prepared_folder(settings, name, "uqff-q6k-1")


def chat_model_files(files: list[str]) -> list[str]:
    return [file for file in files if "/" not in file and file.endswith((".json", ".safetensors", ".jinja"))]
