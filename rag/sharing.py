"""On a class server, an account may also read the knowledge bases that the owner shares."""

from collections.abc import Iterator
from contextlib import contextmanager

from database.db_connection import get_db_connection
from rag.overview import filled_in
from runtime.errors import Refusal
from runtime.i18n import t
from runtime.settings import PersonalSettings, Settings
from runtime.sources.person import acting_as, person


def shared_names() -> tuple[str, ...]:
    return who.shared_kbs if (who := person.get()) else ()


def is_shared(kb: str) -> bool:
    """A knowledge base of the person's own comes first."""
    return kb in shared_names() and kb not in filled_in(get_db_connection())


@contextmanager
def reading(kb: str, settings: Settings | None = None) -> Iterator[Settings | None]:
    """Inside this, the stores are those that hold `kb`. It gives the settings for them. Change nothing there."""
    if (settings is None or isinstance(settings, PersonalSettings)) and is_shared(kb):
        with acting_as(None):
            yield None
    else:
        yield settings


def check_is_own(kb: str) -> None:
    if is_shared(kb):
        raise Refusal(t("{kb} is your teacher's, and can only be read. Choose another name for your own.", kb=kb))
