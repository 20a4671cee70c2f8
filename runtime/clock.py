"""The time, in the one form in which it is stored."""

from datetime import UTC, date, datetime


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def precise_now() -> str:
    """For when the order matters."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def today() -> str:
    """The user's own date, which may not be that of UTC."""
    return date.today().isoformat()


def local_date(stored: str) -> str:
    return local_time(stored)[:10]


def local_time(stored: str) -> str:
    try:
        return f"{datetime.fromisoformat(stored).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return stored
