"""The one-time work before a model can run here: check the room, download, quantise."""

import importlib.util
import shutil
from pathlib import Path

import psutil

from llm import hub
from llm.embedded.process import Worker
from runtime import terminal
from runtime.errors import ModelError, UsageError
from runtime.i18n import t
from runtime.settings import Settings

PREFERRED_MODEL = "Qwen/Qwen3-1.7B"
FALLBACK_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

# As multiples of the size of the 16-bit weights; see docs/measurements.md.
_QUANTISED_SIZE = 0.45
_PEAK_MEMORY = 2.0
_LEAST_MEMORY = 1.25  # the rest of the peak is mapped files, which the system can page out


def quantised_folder(settings: Settings, name: str) -> Path:
    return hub.prepared_folder(settings, name, "uqff-q6k-1")


def require_runtime() -> None:
    if importlib.util.find_spec("mistralrs") is None:
        raise UsageError(
            t(
                "The embedded model needs mistralrs, which is not installed; it has no build for some computers. "
                "Run `playground setup` and choose Ollama or an online provider."
            )
        )


def prepare(settings: Settings, name: str) -> Path:
    """The folder of the quantised model."""
    target = quantised_folder(settings, name)
    if target.is_dir():
        return target
    download = hub.plan_download(settings, name, _chat_model_files)
    if not any(file.endswith(".safetensors") for file in download.sizes):
        raise ModelError(t("{model} has no safetensors weights. Choose another LLM_MODEL.", model=name))
    with hub.building(target) as scratch:
        if scratch:
            _check_room(download, scratch)
            source = hub.fetch(settings, download)
            with terminal.progress(t("Quantising {model}, this once", model=name), None):
                Worker("quantise", source, scratch).wait()
            for template in source.glob("*.jinja"):
                shutil.copyfile(template, scratch / template.name)
    return target


def _chat_model_files(files: list[str]) -> list[str]:
    return [file for file in files if "/" not in file and file.endswith((".json", ".safetensors", ".jinja"))]


def _check_room(download: hub.Download, folder: Path) -> None:
    weights = sum(download.sizes.values())
    disk, free_disk = download.missing_bytes + weights * _QUANTISED_SIZE, shutil.disk_usage(folder).free
    memory = psutil.virtual_memory()
    sizes = {
        "download": download.missing_bytes,
        "disk": disk,
        "free_disk": free_disk,
        "memory": weights * _PEAK_MEMORY,
        "free_memory": memory.available,
    }
    values = {"model": download.name} | {name: hub.in_words(size) for name, size in sizes.items()}
    terminal.say(
        t(
            "{model} needs a download of {download}, {disk} of disk ({free_disk} free) and up to {memory} of memory "
            "({free_memory} free). A small model makes mistakes: check what it tells you.",
            **values,
        )
    )
    if disk > free_disk:
        raise ModelError(t("There is not enough disk space. Free {disk}, or point HF_HOME at another disk.", **values))
    if weights * _LEAST_MEMORY > memory.total:
        raise ModelError(t("This computer has too little memory for {model}. Run `playground setup`.", **values))
    if weights * _LEAST_MEMORY > memory.available:
        terminal.warn(t("Memory is short. Close other programs, or this will be very slow."))
