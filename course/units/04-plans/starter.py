"""Exercise 4: a planner. README.md says what to do."""

from collections.abc import Callable

Message = dict[str, str]
Model = Callable[[list[Message]], str]

MAX_STEPS = 4
PLANNER = (
    "Plan the user's task in a few short steps, and do not solve it. Write in the user's language. "
    'Reply with JSON alone, such as {"steps": ["Find the price of one.", "Find the price of all."]}'
)


def read_plan(reply: str) -> list[str]:
    """The steps in the planner's reply, at most MAX_STEPS of them. An empty list if it holds no plan."""
    raise NotImplementedError


def plan_and_solve(model: Model, task: str) -> str:
    """Make one call for the plan, one for each step, and one for the answer."""
    raise NotImplementedError
