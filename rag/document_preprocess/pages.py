"""What every reader gives back, and the ways in which it refuses a file."""

from dataclasses import dataclass, field

from runtime.errors import PlaygroundError, describe
from runtime.i18n import language, t
from runtime.text.strings import one_line


@dataclass(frozen=True)
class Page:
    text: str
    number: int | None = None  # for a PDF
    left_out: str = field(default="", compare=False)  # what a person sees there, but `text` does not have


class Unreadable(PlaygroundError):
    """One file cannot be used. The message gives the cause, but not the file's name."""


class Empty(Unreadable):
    def __init__(self) -> None:
        super().__init__(t("it is empty"))


def too_large(limit: str) -> Unreadable:
    return Unreadable(t("it is too large (the limit is {limit}); split it", limit=limit))


def damaged(error: Exception) -> Unreadable:
    if language() != "en":  # the library's reason is English, and of use to few
        return Unreadable(t("it is damaged; save it again"))
    return Unreadable(t("it is damaged ({reason}); save it again", reason=one_line(describe(error), 120)))


def encrypted() -> Unreadable:
    return Unreadable(t("it is encrypted; save a copy without the password"))
