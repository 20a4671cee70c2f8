"""Loading, before the first request, all that the terminal loads only when it is needed.

Two threads that import at once can each see the other's module half made. So a server's threads import nothing.
"""

import importlib
import inspect
import os
import pkgutil
import re
from contextlib import suppress

from llm.encoders.selection import get_embedder, get_reranker
from rag.rag_store import get_rag_store
from runtime.errors import PlaygroundError

PACKAGES = ("runtime", "llm", "database", "rag", "memory", "tools", "agent", "lab", "course", "web")
# These are programs of their own, or work that is done at the terminal, or once and under a lock.
_NOT_IN_A_SERVER = re.compile(r"\.(units|starters|spans|serve_gguf|bert_graph|terminal|math|line\.client)\b")


def import_everything() -> None:
    """Our own modules, and whatever they import inside a function."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    found = (pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}.") for name in PACKAGES)
    for name in (module.name for modules in found for module in modules if not _NOT_IN_A_SERVER.search(module.name)):
        with suppress(ImportError):  # an extra that is not installed
            source = inspect.getsource(importlib.import_module(name)).partition("\ndef work(")[0]  # a worker's own
            for lazy in re.findall(r"(?m)^ +(?:from ([\w.]+) import|import ([\w.]+))", source):
                with suppress(ImportError):
                    importlib.import_module("".join(lazy))


def prepare_searching() -> None:
    """Loads the encoders that need no download, and takes up any embedding that a stop has left unfinished."""
    with suppress(PlaygroundError):  # a search will report it
        for encoder in filter(None, (get_embedder(), get_reranker())):
            encoder.load_if_at_hand()
        for kb in (store := get_rag_store()).names():
            store.embed_later(kb)
