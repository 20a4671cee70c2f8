"""What a student has handed in, and its mark. Each piece of work is one zip file in the student's own home."""

import io
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from course.classroom.accounts import Account, owners_database, rows
from lab.submissions.unpacking import files_in_zip
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.record.whole_file import write_whole
from runtime.text.names import checked_name
from runtime.workspace.paths import upload_name

MAX_HAND_INS = 100


@dataclass(frozen=True)
class HandIn:
    what: str
    handed_in_at: str
    score: float | None


def file_of(account: Account, what: str, ending: str = ".zip") -> Path:
    """With `.html`, its feedback."""
    return account.home / "hand-ins" / f"work-{checked_name(what).lower()}{ending}"  # Windows forbids a bare con.zip


def hand_in(account: Account, what: str, filename: str, data: bytes) -> None:
    """It replaces an earlier one, whose mark then goes too. One file alone is put into a zip."""
    file = file_of(account, what)
    if not file.exists() and len(hand_ins(account)) >= MAX_HAND_INS:
        raise UsageError(t("You have handed in {limit} pieces of work, which is the most.", limit=MAX_HAND_INS))
    data = data if filename.lower().endswith(".zip") else as_zip({upload_name(filename): data})
    files_in_zip(io.BytesIO(data), filename)  # so that a damaged one is refused now, and not at the marking
    write_whole(file, data)
    file.with_suffix(".html").unlink(missing_ok=True)
    with owners_database().write() as db:
        db.execute("DELETE FROM marks WHERE person = ? AND what = ?", (account.id, _what_in(file)))


def as_zip(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def hand_ins(account: Account) -> list[HandIn]:
    scores = dict(map(tuple, rows("SELECT what, score FROM marks WHERE person = ?", account.id)))
    return [
        HandIn(
            what := _what_in(file),
            datetime.fromtimestamp(file.stat().st_mtime, UTC).isoformat(timespec="seconds"),
            scores.get(what),
        )
        for file in sorted(account.home.glob("hand-ins/*.zip"))
    ]


def give_mark(account: Account, what: str, score: float, feedback: str) -> None:
    (file := file_of(account, what, ".html")).write_text(feedback, encoding="utf-8")
    with owners_database().write() as db:
        db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", (account.id, _what_in(file), score))


def _what_in(file: Path) -> str:
    return file.stem.removeprefix("work-")
