"""The checker for the Game of 24, with any numbers and target. It checks and computes steps, but chooses none."""

import operator
import re
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import permutations

from agent.answers.statements import plain
from agent.parts.thoughts import Rules, Thought
from agent.prompts import prompt
from llm.messages import Message, dialogue, system, user
from runtime.context import RunContext

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_NUMBER = r"\(?(-?\d{1,30}(?:/[1-9]\d{0,30})?)\)?"
_STEPS = [re.compile(rf"{_NUMBER} ([-+*/]) {_NUMBER}"), re.compile(r"(\d{1,30}) ?([-+*/]) ?(\d{1,30})")]
_IS_SUCH_A_PUZZLE = re.compile(
    r"\+\W{0,3}-\W{0,3}[*×x]\W{0,3}(?:and |or )?[/÷]|(?:basic|four|arithmetic) operations"
    r"|game of 24|24 game|加\W?减\W?乘\W?除|四则运算|24 ?点",
    re.IGNORECASE,
)
_TARGET = re.compile(r"(?:\b(?:make|get|obtain|reach|equals?|form)|得到|算出|凑[成出]|等于)\D{0,12}?(\d{1,6})", re.I)
_NUMBERS = re.compile(r"\b\d{1,6}(?:(?:[ ,、]+(?:and )?|\s?和\s?)\d{1,6}){2,5}(?!\d)", re.ASCII)


@dataclass(frozen=True, order=True)
class Number:
    value: Fraction
    expression: str = field(compare=False)  # how it was made

    def __str__(self) -> str:
        return str(self.value)


@dataclass
class NumberPuzzle(Rules):
    """A step puts two of the numbers together. The state is the numbers that are left."""

    numbers: list[int]
    target: int

    @classmethod
    def found_in(cls, task: str) -> "NumberPuzzle | None":
        text = plain(task)
        lists, target = _NUMBERS.findall(text), _TARGET.search(text) or re.search(r"(?<!\d)(24)(?!\d)", text)
        if not (_IS_SUCH_A_PUZZLE.search(text) and len(lists) == 1 and target):
            return None
        return cls(list(map(int, re.findall(r"\d+", lists[0]))), int(target[1]))

    def left_after(self, thought: Thought) -> tuple[Number, ...]:
        given = tuple(Number(Fraction(number), str(number)) for number in sorted(self.numbers))
        return thought.state if isinstance(thought.state, tuple) else given

    def follow(self, thought: Thought, step: str) -> Thought:
        left, written = list(self.left_after(thought)), step.translate(str.maketrans("×÷−", "*/-"))
        try:
            first, sign, second = next(found for form in _STEPS if (found := form.search(written))).groups()
            a, b = (left.pop(left.index(Number(Fraction(number), ""))) for number in (first, second))
            made = Number(_OPERATIONS[sign](a.value, b.value), f"({a.expression} {sign} {b.expression})")
        except (StopIteration, ValueError, ZeroDivisionError):
            return Thought(step, verdict="refused")
        state = tuple(sorted([*left, made]))
        if left:
            return Thought(f"{a} {sign} {b} = {made} [{_listed(state)}]", state=state)
        verdict = "solved" if made.value == self.target else "refused"
        return Thought(f"{a} {sign} {b} = {made}", is_final=True, verdict=verdict, state=state)  # type: ignore[arg-type]

    def answer(self, solution: Thought) -> str:
        return "\n".join([*solution.path, f"{self.left_after(solution)[0].expression[1:-1]} = {self.target}"])

    def allowed_steps(self, thought: Thought) -> list[str]:
        """One for each state that can be reached."""
        steps = [f"{a} {sign} {b}" for a, b in permutations(self.left_after(thought), 2) for sign in _OPERATIONS]
        return list({state: step for step in steps if (state := self.follow(thought, step).state)}.values())

    def proposal_request(self, ctx: RunContext, task: str, thought: Thought, count: int) -> list[Message]:
        request = f"Numbers: {_listed(self.left_after(thought))}. Target: {self.target}."
        if thought.children:
            request += f" Tried already: {', '.join(child.text.partition(' =')[0] for child in thought.children)}."
        instruction = system(prompt(ctx, "puzzle_proposer", count=count))
        return [instruction, *dialogue(prompt(ctx, "puzzle_proposer_example")), user(request)]

    def value_request(self, ctx: RunContext, task: str, thoughts: list[Thought]) -> list[Message]:
        request = "\n".join([f"Target: {self.target}.", *(_listed(self.left_after(one)) for one in thoughts)])
        return [system(prompt(ctx, "puzzle_valuer")), *dialogue(prompt(ctx, "puzzle_valuer_example")), user(request)]


def _listed(numbers: tuple[Number, ...]) -> str:
    return " ".join(map(str, numbers))
