"""For whom the program is working. On a class server each account has a home folder of its own.

Every store is found through `environment.home` or `get_settings`, and both follow this variable. So the server sets it
once for each request, and no route has to remember whose data it may touch.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    home: Path
    shared_kbs: tuple[str, ...] = ()  # the owner's knowledge bases that they may read


person = ContextVar[Person | None]("person", default=None)  # None is the owner of the home folder


@contextmanager
def acting_as(one: Person | None) -> Iterator[None]:
    token = person.set(one)
    try:
        yield
    finally:
        person.reset(token)
