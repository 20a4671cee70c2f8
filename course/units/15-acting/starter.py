"""Exercise 15: a policy in code. README.md says what to do."""

from collections.abc import Callable
from typing import Any

# Only an order that has arrived has the last two keys:
# {"customer": "Ann Lee", "price": 35, "status": "delivered", "days_since_delivery": 5, "final_sale": False}
Order = dict[str, Any]


def why_not(order: Order, name: str) -> str | None:
    """The reason why this person cannot have a refund, or None if they can."""
    raise NotImplementedError


def refund(order: Order, name: str, approve: Callable[[Order], bool]) -> str:
    """Change the order, if the policy and a person both allow it. The model reads the text that this returns."""
    raise NotImplementedError


def pass_k(results: list[list[bool]]) -> float:
    """The share of the tasks that were right in all their runs."""
    raise NotImplementedError
