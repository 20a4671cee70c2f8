"""Bringing a knowledge base level with the files on disk. Only new, changed and deleted files are touched."""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from database.forgetting.sweep import Swept
from rag.document_folder import seeded_document_folder
from rag.document_preprocess.document_parser import guessed_encoding, is_supported, parse, read_file, reader_version
from rag.document_preprocess.pages import Empty, Page, Unreadable
from rag.rag_store import DEFAULT_KB, RagStore, Version
from runtime import status
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.sources.environment import user_path
from runtime.text.strings import one_line, well_formed

_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")


@dataclass
class IndexReport:
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    unsupported: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by path
    encodings: dict[str, str] = field(default_factory=dict)  # by path, of the files that are not Unicode


def index(
    store: RagStore, kb: str = DEFAULT_KB, paths: Sequence[Path] = (), *, rebuild: bool = False, later: bool = False
) -> IndexReport:
    """With no `paths`, everything that the knowledge base was filled from before is looked at again.

    With `later`, it returns once the text is stored, and the vectors follow.
    """
    report, roots = IndexReport(), _roots(store, kb, paths)
    if rebuild:
        store.forget_vectors(kb)
    elif collection := store.collection(kb):
        store.check_embedder(collection)
        if store.db.settings.embedding_base_url:  # a local one is checked only once it has to be loaded anyway
            store.check_same_vectors(collection)
    store.take_back(kb, roots if paths else [])
    removed = store.left_out(kb)
    files = [
        file
        for root in roots
        for file in _files_under(root, report)
        if not any(file.is_relative_to(path) and path not in root.parents for path in removed)
    ]
    files = list(dict.fromkeys(files))
    store.remember_roots(kb, add=roots)
    return _bring_level(store, kb, files, roots, report, later=later)


def refresh(store: RagStore, kb: str) -> IndexReport:
    """Look again at the documents that the knowledge base has, and add none. The vectors follow later."""
    if collection := store.collection(kb):
        store.check_embedder(collection)
    files = [file for document in store.documents(kb) if (file := Path(document.source)).is_file()]
    return _bring_level(store, kb, files, store.roots(kb), IndexReport(), later=True) if collection else IndexReport()


def _bring_level(
    store: RagStore, kb: str, files: list[Path], roots: list[Path], report: IndexReport, *, later: bool
) -> IndexReport:
    known = {document.source: document.version for document in store.documents(kb)}
    stale = [file for file in files if not _looks_unchanged(file, known.get(str(file)))]
    report.unchanged = len(files) - len(stale)
    if stale and (collection := store.collection(kb)):
        store.check_same_vectors(collection)  # now, while the vectors of the old text are still there to compare
    if stale:
        with status.progress(t("Indexing {count} files", count=len(stale)), len(stale)) as move_to:
            for done, file in enumerate(stale):
                _index_file(store, kb, file, known.get(str(file)), report)
                move_to(done + 1)

    for source in known.keys() - set(map(str, files)):
        if _was_deleted(Path(source), roots):
            store.remove(kb, source)
            store.remember_roots(kb, drop=[Path(source)])
            report.removed += 1
    if report.removed:
        store.scrub(kb)
    if later:
        store.embed_later(kb)
        return report
    store.embed_missing(kb)
    store.finish_embedding(kb)
    for source, reason in store.refusals(kb).items():
        status.warn(t("Some of {path} can be found only by keyword. {reason}", path=source, reason=reason))
    return report


def remove(store: RagStore, kb: str, reference: str) -> tuple[str, Swept]:
    """Take out the document, or the folder of documents, that a path or name refers to. Returns its path."""
    folder = Path(reference).resolve()
    inside = [found.source for found in store.documents(kb) if reference and folder in Path(found.source).parents]
    source = str(folder) if inside or folder in store.roots(kb) else store.source_of(kb, reference)
    swept = store.blank_passages(kb, inside or [source])
    with store.db.write():
        for one in inside or [source]:
            store.remove(kb, one)
        store.remember_roots(kb, drop=[root for root in store.roots(kb) if root.is_relative_to(source)])
        store.leave_out(kb, Path(source))
    store.scrub(kb)
    return source, swept


def _roots(store: RagStore, kb: str, paths: Sequence[Path]) -> list[Path]:
    roots, remembered = [user_path(path).resolve() for path in paths], store.roots(kb)
    for root in roots:
        if not root.exists() and root not in remembered:
            raise UsageError(t("{path} does not exist. Check the path.", path=root))
    if roots or (remembered and kb != DEFAULT_KB):
        return roots or remembered
    return list(dict.fromkeys([seeded_document_folder().resolve(), *remembered]))


def _files_under(root: Path, report: IndexReport) -> Iterator[Path]:
    def note(error: OSError) -> None:
        report.problems[str(error.filename)] = t("it cannot be opened ({reason})", reason=error.strerror)

    if root.is_file():
        yield root
        return
    if not root.exists() and is_supported(root):
        return  # a single file that has been deleted
    if not root.exists():
        report.problems[str(root)] = t(
            "the folder is missing; if it is gone for good, use `playground rag remove` on it"
        )
        return
    for folder, folders, names in os.walk(root, onerror=note):
        folders[:] = sorted(name for name in folders if not _is_hidden(Path(folder, name)))
        for file in (Path(folder, name) for name in sorted(names)):
            if _is_hidden(file):
                continue
            if is_supported(file):
                yield file
            else:
                report.unsupported.append(str(file))


def _is_hidden(path: Path) -> bool:
    """Also the lock files of Office (~$) and LibreOffice (.~lock)."""
    if path.name.startswith((".", "~$")) or path.name.lower() in _SYSTEM_FILES:
        return True
    with suppress(OSError):  # reading it will say why
        return os.name == "nt" and bool(getattr(path.lstat(), "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN)
    return False


def _looks_unchanged(file: Path, old: Version | None) -> bool:
    return old is not None and old.reader >= reader_version() and _size_and_time(file) == (old.size, old.modified_ns)


def _size_and_time(file: Path) -> tuple[int, int]:
    try:
        found = file.stat()
    except OSError:
        return -1, -1  # reading it will say why
    return found.st_size, found.st_mtime_ns


def _index_file(store: RagStore, kb: str, file: Path, old: Version | None, report: IndexReport) -> None:
    source = str(file)
    try:
        if well_formed(source) != source:
            raise Unreadable(t("its name is not valid text; rename it"))
        size, modified_ns = _size_and_time(file)  # before reading, so that a write in between is seen next time
        data = read_file(file)
        version = Version(size, modified_ns, hashlib.sha256(data).hexdigest(), reader_version())
        if old and old.digest == version.digest and old.reader >= version.reader:
            store.touch(kb, source, version)
            report.unchanged += 1
            return
        pages = parse(data, file.suffix)
        store.put_text(kb, source, pages, version)
    except Unreadable as error:
        report.problems[source] = str(error).rstrip(".。")
        if old and isinstance(error, Empty):
            store.remove(kb, source)
            report.removed += 1
        elif old:
            report.problems[source] += t("; its earlier version stays indexed")
        return
    if encoding := guessed_encoding(data, file.suffix):
        report.encodings[source] = encoding
    for warning in what_was_left_out(source, pages):
        status.warn(warning)
    report.changed += bool(old)
    report.added += not old


def encoding_note(source: str, encoding: str) -> str:
    return t(
        "{path} was read as {encoding}. If its text looks wrong, save it as UTF-8.", path=source, encoding=encoding
    )


def what_was_left_out(source: str, pages: Sequence[Page]) -> list[str]:
    by_reason = defaultdict[str, list[str]](list)
    for page in (page for page in pages if page.left_out or not page.text):
        by_reason[page.left_out or t("it has no text")].append(str(page.number or ""))
    places = {reason: one_line(", ".join(filter(None, numbers)), 200) for reason, numbers in by_reason.items()}
    return [
        t("{path}, page {pages}: {reason}.", path=source, pages=numbers, reason=reason)
        if numbers
        else f"{source}: {reason}."
        for reason, numbers in places.items()
    ]


def _was_deleted(file: Path, roots: list[Path]) -> bool:
    """A folder that is missing as a whole may only be on a drive that is unplugged, so its documents stay."""
    if not any(file.parent.is_dir() if file == root else file.is_relative_to(root) and root.is_dir() for root in roots):
        return False
    try:
        file.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
