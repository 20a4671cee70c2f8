"""Working for the account that has sent a request. This is the one place that keeps people apart."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from course.classroom.allowance import Allowance
from database.db_connection import DbConnection, get_db_connection
from llm.calling.spending import paid_from, purse
from runtime.sources.person import Person, acting_as, person

T = TypeVar("T")

_OPEN_DATABASES = 100  # each holds three files open


class Visitors:
    def __init__(self) -> None:
        self._allowances: dict[str, Allowance] = {}
        self._latest: dict[str, DbConnection] = {}

    @contextmanager
    def working_for(self, who: Person | None) -> Iterator[None]:
        """Whatever is started inside, also in the background, has that person's home and spends their budget."""
        allowance = self._allowances.setdefault(who.id, Allowance(who.id)) if who else None
        with acting_as(who), paid_from(allowance):
            if who:
                self._latest.pop(who.id, None)
                self._latest[who.id] = get_db_connection()
                if len(self._latest) > _OPEN_DATABASES:
                    self._latest.pop(next(iter(self._latest))).close()  # it opens again when it is needed
            yield


class ForEachPerson(Generic[T]):
    """For what the server holds in memory, such as work in progress."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._made = make, dict[str, T]()

    def __call__(self) -> T:
        if persons_id() not in self._made:
            self._made[persons_id()] = self._make()
        return self._made[persons_id()]


def persons_id() -> str:
    """Empty for the owner."""
    return who.id if (who := person.get()) else ""


def require_budget() -> None:
    if paid := purse.get():
        paid.require_some()
