"""Exercise 1: a conversation. README.md says what to do."""

from collections.abc import Callable

Message = dict[str, str]
Model = Callable[[list[Message]], str]

SYSTEM = {"role": "system", "content": "You are a helpful assistant. Answer briefly, in the user's language."}


def count_tokens(messages: list[Message]) -> int:
    """A rough count: 4 tokens for each message, and one for each 4 bytes of text."""
    return sum(4 + len(message["content"].encode()) // 4 for message in messages)


def talk(model: Model, history: list[Message], text: str, limit: int = 1000) -> str:
    """Send `text` to the model, after SYSTEM and the history. Add the new turn to `history`, and return the reply."""
    raise NotImplementedError
