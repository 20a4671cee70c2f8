from typing import Any

from course.running import Bench
from llm.messages import system, user

PRODUCTS = [(47, 83), (68, 59), (126, 34), (215, 48), (347, 29), (412, 67)]
BASELINE = 'Write "Final answer:" and the number, and nothing else.'


def run(code: Any, bench: Bench, task: str) -> object:
    """The task is an instruction, which is tested against the baseline's on six products."""

    def marks(instruction: str) -> list[bool]:
        replies = [bench.model([system(instruction), user(f"{a} * {b} = ?")]) for a, b in PRODUCTS]
        return [code.final_number(reply) == a * b for reply, (a, b) in zip(replies, PRODUCTS, strict=True)]

    mine, baseline = marks(task), marks(BASELINE)
    wins, losses = code.wins_and_losses(mine, baseline)
    return f"{mine = }\n{baseline = }\n{wins = }, {losses = }, chance_of_luck = {code.chance_of_luck(wins, losses):.3f}"
