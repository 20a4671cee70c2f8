"""Whether this computer has the disk and the memory for a model. The user is told before any long wait."""

import shutil

import psutil

from llm import hub
from llm.hub import in_words
from runtime import status
from runtime.errors import ModelError
from runtime.i18n import t
from runtime.settings import Settings


def check_before_download(settings: Settings, download: hub.Download, *, disk: float, memory: float) -> None:
    (folder := hub.cache_folder(settings)).mkdir(parents=True, exist_ok=True)
    free_disk = shutil.disk_usage(folder).free
    status.say(
        t(
            "{model} needs a download of {download}, {disk} of disk ({free_disk} free) and up to {memory} of memory "
            "({free_memory} free). A small model makes mistakes: check what it tells you.",
            model=download.name,
            download=in_words(download.missing_bytes),
            disk=in_words(disk),
            free_disk=in_words(free_disk),
            memory=in_words(memory),
            free_memory=in_words(psutil.virtual_memory().available),
        )
    )
    if disk > free_disk:
        raise ModelError(
            t("There is not enough disk space. Free {disk}, or point HF_HOME at another disk.", disk=in_words(disk))
        )
    if memory > psutil.virtual_memory().total:
        raise ModelError(
            t("This computer has too little memory for {model}. Run `playground setup`.", model=download.name)
        )


def warn_if_memory_is_short(memory: float) -> None:
    if memory > psutil.virtual_memory().available:
        status.warn(t("Memory is short. Close other programs, or this will be very slow."))
