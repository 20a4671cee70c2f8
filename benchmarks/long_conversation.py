"""Whether Chat still knows what it was told, after its oldest turns have given way to summaries.

python -m benchmarks.long_conversation [NAME...]

Each conversation has 60 turns in a context of 4,096 tokens, on the configured model. Long-term memory is off, so only
the summaries can keep a fact.
"""

import os
import sys
import tempfile
import tomllib
from pathlib import Path

from agent.chat_agent import ChatAgent
from benchmarks.long_term_memory import OnlyRecalls
from runtime.events import Event, Json, Summarised

CONVERSATIONS = Path(__file__).parent / "data" / "long_conversations.toml"
TURNS, CONTEXT_TOKENS = 60, 4096


def talk(name: str, conversation: Json) -> None:
    chat = ChatAgent(tool_names=[], memory=OnlyRecalls())
    topics = iter(conversation["topics"].split(","))
    told = {fact["told_in"]: fact["text"] for fact in conversation["facts"]}
    asked = {fact["asked_in"]: fact for fact in conversation["facts"]}
    known = summaries = 0
    for turn in range(1, TURNS + 1):
        fact = asked.get(turn)
        message = fact["question"] if fact else told.get(turn)
        message = message or conversation["small_talk"].format(topic=next(topics).strip())
        events: list[Event] = []
        response = chat.run_sync(message, listeners=[events.append])
        for notes in (event.text for event in events if isinstance(event, Summarised)):
            summaries += 1
            print(f"turn {turn}, notes:\n{notes}", flush=True)
        if fact:
            known += fact["expect"] in response.answer
            print(f"turn {turn}, told in turn {fact['told_in']}: {message} -> {response.answer}", flush=True)
    print(f"{name}: {known} of {len(asked)} facts were known, after {summaries} summaries")


if __name__ == "__main__":
    conversations = tomllib.loads(CONVERSATIONS.read_text(encoding="utf-8"))
    if not set(names := sys.argv[1:] or list(conversations)) <= conversations.keys():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(LLM_CONTEXT_TOKENS=str(CONTEXT_TOKENS), PLAYGROUND_HOME=home)
        for chosen in names:
            talk(chosen, conversations[chosen])
