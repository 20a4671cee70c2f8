"""Documents that came through the web page. A copy is kept in the home folder, so that they index like any file."""

import hashlib
import threading
from contextlib import nullcontext
from pathlib import Path
from typing import Literal

from database.forgetting.sweep import Swept
from rag import indexing
from rag.document_preprocess.document_parser import guessed_encoding, parse, reader_version, require_supported
from rag.document_preprocess.pages import Unreadable
from rag.rag_store import RagStore, Version
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.text.names import folder_name
from runtime.workspace.paths import upload_name

_SMALL_BYTES = 50_000
_large_files = threading.Semaphore(2)  # that are read at the same time. A small one never waits for them


def add(
    store: RagStore, kb: str, filename: str, data: bytes
) -> tuple[Literal["added", "replaced", "unchanged"], list[str]]:
    """A document of the same name is replaced, but only by one that can be read. It gives any warnings too."""
    file = _folder(store, kb) / upload_name(filename)
    if file.name != filename:  # two long names may have been cut to the same
        file = file.with_stem(f"{file.stem}-{hashlib.sha256(filename.encode(errors='replace')).hexdigest()[:6]}")
    version = Version(len(data), digest=hashlib.sha256(data).hexdigest(), reader=reader_version())
    old = next((one.version for one in store.documents(kb) if one.source == str(file)), None)
    if old and old.digest == version.digest and old.reader >= version.reader and file.is_file():
        return "unchanged", indexing.what_was_left_out(file.name, store.pages(kb, str(file)))
    if collection := store.collection(kb):
        store.check_embedder(collection)
    try:
        require_supported(file)
        with _large_files if len(data) > _SMALL_BYTES else nullcontext():
            store.put_text(kb, str(file), pages := parse(data, file.suffix), version)
    except Unreadable as error:
        raise UsageError(
            t("{name} was not added: {reason}.", name=file.name, reason=str(error).rstrip(".。"))
        ) from None
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    store.remember_roots(kb, add=[file])
    store.take_back(kb, [file])
    store.embed_later(kb)
    guess = guessed_encoding(data, file.suffix)
    warnings = indexing.what_was_left_out(file.name, pages) + [indexing.encoding_note(file.name, guess)] * bool(guess)
    return "replaced" if old else "added", warnings


def remove(store: RagStore, kb: str, source: str) -> tuple[str, Swept]:
    """The copy of an upload is deleted too. Any other file stays."""
    path, swept = indexing.remove(store, kb, source)
    if Path(path).parent == _folder(store, kb):
        Path(path).unlink(missing_ok=True)
    return path, swept


def clear(store: RagStore, kb: str) -> Swept:
    swept = store.forget_everything(kb)
    for file in _folder(store, kb).glob("*"):
        file.unlink()
    return swept


def _folder(store: RagStore, kb: str) -> Path:
    return (store.db.settings.playground_home / "uploaded-documents" / folder_name(kb)).resolve()
