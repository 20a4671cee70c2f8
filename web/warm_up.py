"""Loading, before the first request, all that the terminal loads only when it is needed.

Two threads that import at once can each see the other's module half made. So a server's threads import nothing.
"""

import importlib
import os
import pkgutil
from contextlib import suppress

from llm.encoders.selection import get_embedder, get_reranker
from rag.rag_store import get_rag_store
from runtime.errors import PlaygroundError

PACKAGES = ("runtime", "llm", "database", "rag", "memory", "tools", "agent", "lab", "web")
LIBRARIES = (
    "PIL.Image", "PIL.ImageOps", "PIL.ImageSequence", "chardet", "chromadb", "chromadb.api.rust", "chromadb.errors",
    "cn2an", "dateutil.parser", "dotenv",
    "excelize", "filelock", "huggingface_hub", "json_repair", "jsonschema.validators",
    "mcp", "mcp.client.stdio", "mcp.client.streamable_http", "onnxruntime", "opencc", "openpyxl", "pint", "psutil",
    "rapidocr", "referencing", "regex", "rich.progress", "snowballstemmer", "text_to_num", "tiktoken", "tokenizers",
    "markdown_it", "yaml",
)  # fmt: skip
# These run in processes of their own, or at the terminal alone, or are loaded by the server's set-up if it needs them.
NEVER_IN_A_THREAD = (
    "lab.course.units", "lab.projects.starter", "lab.report.spans", "llm.backends.embedded.serve_",
    "llm.encoders.bert_graph", "tools.builtin.math.", "web.line.client",
)  # fmt: skip


def own_modules() -> list[str]:
    found = (pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}.") for name in PACKAGES)
    return [module.name for modules in found for module in modules if not module.name.startswith(NEVER_IN_A_THREAD)]


def import_everything() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    for name in (*own_modules(), *LIBRARIES):
        with suppress(ImportError):  # an extra that is not installed
            importlib.import_module(name)


def prepare_searching() -> None:
    """Loads the encoders that need no download, and takes up any embedding that a stop has left unfinished."""
    with suppress(PlaygroundError):  # a search will report it
        for encoder in filter(None, (get_embedder(), get_reranker())):
            encoder.load_if_at_hand()
        for kb in (store := get_rag_store()).names():
            store.embed_later(kb)
