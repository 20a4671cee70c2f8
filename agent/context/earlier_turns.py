"""One turn of a conversation, for any agent. One that keeps no conversation is given the earlier turns as text."""

from collections.abc import Sequence

from agent.prompts import PROMPTS
from llm.messages import Message, text_of
from runtime.context import read_prompt
from runtime.events import PRIVATE, Seen
from runtime.text.strings import fill


def with_earlier_turns(earlier: Sequence[Message], message: str) -> str:
    lines = "\n".join(f"{'User' if one['role'] == 'user' else 'You'}: {text_of(one)}" for one in earlier)
    return fill(read_prompt(PROMPTS / "earlier_turns.md"), {"earlier": lines, "message": message})


def seen_in(earlier: Sequence[Message], message: str, private: Sequence[str] = (PRIVATE,)) -> Seen:
    """Only the user's words are open. A reply may repeat what a tool has read."""
    said = [text_of(one) for one in earlier if one["role"] == "user"]
    return Seen(private=list(private), open_text="\n".join([*said, message]))
