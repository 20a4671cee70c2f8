"""What every stored format has in common: it carries a version, and a newer one is refused."""

from pathlib import Path

from runtime.errors import UsageError
from runtime.i18n import t


def too_new(path: Path, found: int, known: int) -> UsageError:
    return UsageError(
        t(
            "{path} has format version {found}, which is newer than this release reads ({known}). "
            "Upgrade Agent Playground.",
            path=path,
            found=found,
            known=known,
        )
    )
