"""Exercise 5: a reviewer that is code. README.md says what to do."""

from collections.abc import Callable

Message = dict[str, str]
Model = Callable[[list[Message]], str]
Reviewer = Callable[[str], str | None]


def review_length(draft: str, limit: int = 40) -> str | None:
    """None if the draft has at most `limit` characters. Otherwise a critique that names its length and the limit."""
    raise NotImplementedError


def refine(model: Model, task: str, review: Reviewer, max_drafts: int = 3) -> tuple[str, bool]:
    """Return the last draft, and whether `review` approved it."""
    raise NotImplementedError
