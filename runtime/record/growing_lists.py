"""Each request of a run repeats the messages of the one before. These keep a step's work to what is new in it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, Generic, TypeVar

from runtime.events import Json

T = TypeVar("T")


def shared_prefix(old: Sequence[Json], new: Sequence[Json]) -> int:
    """How many items the two lists start with in common. It is quick where they are the very same objects."""
    if isinstance(old, Prefix) and isinstance(new, Prefix) and old.whole is new.whole:
        return min(len(old), len(new))
    if new[: len(old)] == old:
        return len(old)
    return next((index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


class Prefix(Sequence[Json]):
    """The first `length` items of a list that only ever grows, without a copy of them."""

    def __init__(self, whole: list[Json], length: int) -> None:
        self.whole, self._length = whole, length

    def changed(self, keep: int, added: list[Json]) -> "Prefix":
        """The first `keep` items, then `added`."""
        whole = self.whole if keep == self._length == len(self.whole) else self[:keep]
        whole += added
        return Prefix(whole, len(whole))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Json]:
        return islice(self.whole, self._length)

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self._length)[index]
        return self.whole[chosen] if isinstance(chosen, int) else [self.whole[position] for position in chosen]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prefix | list) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class ForEach(Generic[T]):
    """`function` of each item of a list. Items that began the last list too are not looked at again."""

    def __init__(self, function: Callable[[Json], T]) -> None:
        self._function = function
        self._items: list[Json] = []
        self._results: list[T] = []

    def __call__(self, items: Sequence[Json]) -> Sequence[T]:
        """The result holds until the next call."""
        kept = shared_prefix(self._items, items)
        new = items[kept:]
        self._results[kept:] = map(self._function, new)
        self._items[kept:] = new
        return self._results
