from typing import Any

from course.checking import NoReplyLeft, expect


def _search(code: Any, steps: dict[str, str], values: dict[str, float], budget: int = 20) -> tuple[object, str]:
    """Each state is one letter, from S to the goal G. Also gives the states that were expanded, in order."""
    expanded: list[str] = []

    def propose(state: str) -> list[str]:
        if len(expanded) > 100:
            raise NoReplyLeft
        expanded.append(state)
        return list(steps.get(state, ""))

    path = code.search("S", propose, lambda state: values.get(state, 1), lambda state: state == "G", budget)
    return path, "".join(expanded)


def finds_a_path(code: Any) -> None:
    expect("search(S -> A -> G)", _search(code, {"S": "A", "A": "G"}, {})[0], ["S", "A", "G"])


def tries_the_best_first(code: Any) -> None:
    path, expanded = _search(code, {"S": "ABC", "A": "G", "B": "G", "C": "G"}, {"A": 1, "B": 3, "C": 2, "G": 9})
    expect("(path, expanded)", (path, expanded), (["S", "B", "G"], "SB"))


def backs_up(code: Any) -> None:
    path, _ = _search(code, {"S": "AB", "A": "C", "B": "G"}, {"A": 3, "C": 3, "B": 1})
    expect("search(S -> A -> C, S -> B -> G)", path, ["S", "B", "G"])


def skips_the_hopeless(code: Any) -> None:
    expect("(path, expanded)", _search(code, {"S": "AB", "A": "C"}, {"A": 0}), (None, "SB"))


def expands_each_state_once(code: Any) -> None:
    _, expanded = _search(code, {"S": "AB", "A": "SB", "B": "A"}, {"A": 2})
    expect("expanded", expanded, "SAB")


def keeps_to_its_budget(code: Any) -> None:
    chain = dict(zip("SABCDE", "ABCDEG", strict=True))
    expect("(path, expanded)", _search(code, chain, {}, budget=3), (None, "SAB"))
