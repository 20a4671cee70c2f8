"""The time, in the one form in which it is stored."""

from datetime import UTC, datetime


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def precise_now() -> str:
    """For when the order matters."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def local_time(stored: str) -> str:
    try:
        return f"{datetime.fromisoformat(stored).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return stored
