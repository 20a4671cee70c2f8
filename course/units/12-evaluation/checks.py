from typing import Any

from course.checking import expect, recorded


def _read(code: Any, *cases: tuple[str, float | None]) -> None:
    for reply, number in cases:
        expect(f"final_number({reply!r})", code.final_number(reply), number)


def reads_the_last_number(code: Any) -> None:
    _read(code, ("First 12, and then 30.", 30), (recorded("protocol")[-1], 14224601), ("I do not know.", None))


def reads_real_spellings(code: Any) -> None:
    _read(code, ("It is 45,360 dollars.", 45360), ("It falls to -2.5.", -2.5), ("一共是1008个。", 1008))


def prefers_the_mark(code: Any) -> None:
    _read(code, ("Final answer: 18 (for 3 days)", 18), ("Final answer: 5. No, wait.\nFinal answer: **6**, not 5", 6))


def pairs_the_tasks(code: Any) -> None:
    mine, baseline = [True, True, False], [False, False, True]
    mine, baseline = mine + [True] * 3 + [False] * 4, baseline + [True] * 3 + [False] * 4
    expect(f"wins_and_losses({mine}, {baseline})", tuple(code.wins_and_losses(mine, baseline)), (2, 1))


def _chances(code: Any, *cases: tuple[int, int, float]) -> None:
    for wins, losses, chance in cases:
        expect(f"chance_of_luck({wins}, {losses})", round(code.chance_of_luck(wins, losses), 4), chance)


def knows_luck(code: Any) -> None:
    _chances(code, (3, 0, 0.25), (7, 1, 0.0703), (1, 7, 0.0703), (10, 2, 0.0386))


def knows_a_draw(code: Any) -> None:
    _chances(code, (2, 2, 1), (0, 0, 1))
