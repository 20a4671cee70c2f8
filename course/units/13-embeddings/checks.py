from typing import Any

from course.checking import expect

_VECTORS = {"stars": [1, 0], "fines": [0, 1], "opening hours": [9, 9], "telescope": [0.9, 0.1], "cellar": [-1, 0]}
_PASSAGES = list(_VECTORS)[1:]


def _cut(code: Any, letters: str, size: int, overlap: int, wanted: list[str]) -> None:
    expect(f"chunks({list(letters)}, {size}, {overlap})", code.chunks(list(letters), size, overlap), wanted)


def _compare(code: Any, a: list[int], b: list[int], wanted: float) -> None:
    expect(f"similarity({a}, {b})", round(code.similarity(a, b), 3), wanted)


def cuts(code: Any) -> None:
    _cut(code, "ABCD", 2, 0, ["A B", "C D"])
    _cut(code, "ABCD", 3, 0, ["A B C", "D"])


def overlaps(code: Any) -> None:
    expect("chunks(list('ABCDEFGH'), 3, 1)[:3]", code.chunks(list("ABCDEFGH"), 3, 1)[:3], ["A B C", "C D E", "E F G"])
    expect("chunks(list('ABCDEFGH'), 3, 2)[:2]", code.chunks(list("ABCDEFGH"), 3, 2)[:2], ["A B C", "B C D"])


def ends_in_time(code: Any) -> None:
    _cut(code, "ABCDE", 3, 1, ["A B C", "C D E"])
    _cut(code, "ABCD", 3, 1, ["A B C", "C D"])
    _cut(code, "A", 3, 1, ["A"])
    _cut(code, "", 3, 1, [])


def measures_direction(code: Any) -> None:
    _compare(code, [1, 2], [10, 20], 1)
    _compare(code, [1, 0], [0, 1], 0)
    _compare(code, [3, 4, 0], [-4, -3, 0], -0.96)


def survives_zero(code: Any) -> None:
    _compare(code, [0, 0], [1, 2], 0)
    _compare(code, [1, 2], [0, 0], 0)


def ranks(code: Any) -> None:
    found = code.nearest(lambda text: _VECTORS[text], "stars", list(_PASSAGES), 4)
    expect("nearest(embed, 'stars', ..., 4)", found, ["telescope", "opening hours", "fines", "cellar"])


def keeps_to_the_count(code: Any) -> None:
    for count in (1, 3):
        found = code.nearest(lambda text: _VECTORS[text], "stars", list(_PASSAGES), count)
        expect(f"len(nearest(..., {count}))", len(found), count)


def embeds_once(code: Any) -> None:
    embedded: list[str] = []

    def embed(text: str) -> object:
        embedded.append(text)
        return _VECTORS[text]

    code.nearest(embed, "stars", list(_PASSAGES))
    expect("sorted(embedded)", sorted(embedded), sorted(_VECTORS))
