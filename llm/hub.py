"""Fetching models from the Hugging Face hub or a mirror, and where their prepared forms are kept."""

import hashlib
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtime import status
from runtime.errors import ModelError, describe
from runtime.i18n import t
from runtime.secrets import redact
from runtime.settings import Settings
from runtime.sources.environment import user_path
from runtime.text.strings import one_line

MIRROR = "https://hf-mirror.com"
_LOOKUP_SECONDS = 15


def hf_home(settings: Settings) -> Path:
    return settings.hf_home or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"


def models_folder(settings: Settings) -> Path:
    return hf_home(settings) / "agent-playground"


def cache_folder(settings: Settings) -> Path:
    return Path(os.environ.get("HF_HUB_CACHE") or hf_home(settings) / "hub")


def cached_folders(settings: Settings, name: str) -> list[Path]:
    """What has been downloaded of a model: a folder for each of its revisions, the newest first."""
    revisions = cache_folder(settings) / f"models--{name.replace('/', '--')}" / "snapshots"
    return sorted(revisions.glob("*"), key=lambda folder: -folder.stat().st_mtime)


def files_in(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for pattern in ("*", "*/*") for path in folder.glob(pattern)]


def local_folder(name: str) -> Path | None:
    """A model's name is either a folder or a name on the hub."""
    path = user_path(name)
    return path.resolve() if path.is_dir() else None


def prepared_folder(settings: Settings, name: str, form: str) -> Path:
    """Where `name` is kept once converted to `form`. A folder is converted again when its files change."""
    if folder := local_folder(name):
        files = [(path.name, path.stat().st_size, path.stat().st_mtime) for path in folder.iterdir() if path.is_file()]
        name = f"{folder.name}-{hashlib.sha256(repr((folder, sorted(files))).encode()).hexdigest()[:12]}"
    return models_folder(settings) / form / re.sub(r"[^\w.-]+", "--", name).strip(".")


@contextmanager
def building(target: Path) -> Iterator[Path | None]:
    """Gives a folder that becomes `target` only once it is complete, or None if another process got there first."""
    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if target.is_dir():
            yield None
            return
        scratch = Path(f"{target}.partial")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch
            scratch.rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@dataclass(frozen=True)
class Download:
    """The files of one model that are wanted, with their sizes in bytes."""

    name: str
    sizes: dict[str, int]
    missing: list[str]
    folder: Path | None = None  # set when everything is on disk already

    @property
    def missing_bytes(self) -> int:
        return sum(self.sizes[file] for file in self.missing)


def plan_download(settings: Settings, name: str, select: Callable[[list[str]], list[str]]) -> Download:
    """Find out what `select` picks from the model's files, and which of those are still to be fetched."""
    if folder := local_folder(name):
        return _on_disk(name, folder, select)
    with _hub(settings, name) as (hub, cache):
        try:
            api = hub.HfApi(endpoint=settings.hf_endpoint)
            listing = api.model_info(name, files_metadata=True, timeout=_LOOKUP_SECONDS).siblings or ()
        except Exception:
            if isinstance(config := hub.try_to_load_from_cache(name, "config.json", cache_dir=cache), str):
                return _on_disk(name, Path(config).parent, select)
            raise
        listed = {file.rfilename: file.size for file in listing}
        sizes = {file: listed[file] or _size(hub, settings, name, file) for file in select(list(listed))}
        missing = [f for f in sizes if not isinstance(hub.try_to_load_from_cache(name, f, cache_dir=cache), str)]
        return Download(name, sizes, missing)


def _on_disk(name: str, folder: Path, select: Callable[[list[str]], list[str]]) -> Download:
    return Download(name, {file: (folder / file).stat().st_size for file in select(files_in(folder))}, [], folder)


def _size(hub: Any, settings: Settings, name: str, file: str) -> int:
    """Mirrors may list files without their sizes."""
    url = hub.hf_hub_url(name, file, endpoint=settings.hf_endpoint)
    return int(hub.get_hf_file_metadata(url, timeout=_LOOKUP_SECONDS, endpoint=settings.hf_endpoint).size or 0)


def fetch(settings: Settings, download: Download) -> Path:
    """Download what is missing, with one progress bar. Returns the folder that holds the files."""
    if download.folder:
        return download.folder
    total = sum(download.sizes.values())
    label = t("Downloading {model} ({size})", model=download.name, size=in_words(download.missing_bytes))
    shown = status.progress(label, total) if download.missing else nullcontext(lambda done: None)
    with _hub(settings, download.name) as (hub, cache), shown as move_to:
        done = 0
        for file, size in download.sizes.items():
            bar = _reporting_bar(done, move_to)
            path = hub.hf_hub_download(
                download.name, file, cache_dir=cache, endpoint=settings.hf_endpoint, tqdm_class=bar
            )
            move_to(done := done + size)
        return Path(path).parents[file.count("/")]


def _reporting_bar(already_done: int, move_to: Callable[[float], None]) -> type:
    """The hub reports progress only by driving a tqdm bar."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            self.done = already_done + options.get("initial", 0)
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.done += n or 0
            move_to(self.done)

    return Bar


@contextmanager
def _hub(settings: Settings, name: str) -> Iterator[tuple[Any, str]]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS_WARNING", "1")
    if settings.hf_endpoint:
        os.environ.setdefault("HF_HUB_DISABLE_XET", "1")  # Xet storage would go around the mirror

    import huggingface_hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield huggingface_hub, str(cache_folder(settings))
    except Exception as error:  # the hub raises a different type for each of a dozen causes
        raise ModelError(
            t(
                "Cannot fetch {model} ({reason}). Check the name and the network. If huggingface.co is blocked, "
                "set HF_ENDPOINT to a mirror, such as {mirror}, or choose one with `playground setup`.",
                model=name,
                mirror=MIRROR,
                reason=one_line(redact(describe(error)), 160),
            )
        ) from None


def in_words(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
