"""Exercise 7: a check for memories. README.md says what to do."""

import re

# A model's proposal, such as {"attribute": "home", "value": "Ghent", "quote": "I live in Ghent"}
Proposal = dict[str, str]

NOT_A_FACT = re.compile(r"\b(if|wish|would|not|never)\b|n't|如果|要是|希望|不|[?？]", re.IGNORECASE)


def sentences(text: str) -> list[str]:
    """Each with the mark that ends it."""
    return [sentence.strip() for sentence in re.findall(r"[^.!?。！？]+[.!?。！？]*", text)]


def is_supported(proposal: Proposal, message: str) -> bool:
    """Whether the user's `message` really states what is proposed."""
    raise NotImplementedError


def remember(memory: dict[str, str], proposals: list[Proposal], message: str) -> None:
    """Put the supported proposals into `memory`, which holds one value for each attribute."""
    raise NotImplementedError
