"""How well memory extracts, and how well it recalls.

python -m benchmarks.long_term_memory extraction [unseen]    model-labelled conversations, on the configured model
python -m benchmarks.long_term_memory corrections [COUNT]    20 chats that correct a fact, which a new chat asks for
python -m benchmarks.long_term_memory recall LOCOMO.jsonl    evidence recall@10 over imported turns
"""

import json
import re
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

from agent.chat_agent import ChatAgent
from agent.core.conversation import Conversation
from database.db_connection import DbConnection
from memory.keeper import MemoryKeeper
from memory.manual import Line
from memory.memory_store import MemoryStore
from memory.records import Memory, Turn
from memory.views import DecisionPrinter
from runtime.context import RunContext
from runtime.events import Json
from runtime.settings import get_settings
from runtime.threads import run_blocking

CONVERSATIONS = Path(__file__).parent / "data" / "memory_conversations.jsonl"
CORRECTIONS = CONVERSATIONS.with_name("memory_corrections.jsonl")
UNSEEN = CONVERSATIONS.with_name("memory_unseen.jsonl")  # not used to develop the prompts
PRINTED = (DecisionPrinter(),)
ANSWER = "All right."  # the conversations are scripted, so that only extraction is measured


def read(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def matches(memory: Memory, label: Json) -> bool:
    """It has the labelled value, and is about the right person."""
    is_about_them = label["about_user"] in (None, memory.subject in ("user", ""))  # None: either will do
    return bool(re.search(label["value"], memory.text, re.IGNORECASE)) and is_about_them


def extraction(store: MemoryStore, conversations: list[Json]) -> None:
    keeper, totals = MemoryKeeper(store), defaultdict[str, Counter[str]](Counter)
    for number, conversation in enumerate(conversations):
        for turn in conversation["turns"]:
            print(f"{number} {turn['question']}", file=sys.stderr)
            run_blocking(
                keeper.read_later(
                    RunContext(session=str(number), background_listeners=PRINTED), Turn(answer=ANSWER, **turn)
                )
            )
            keeper.finish()
        stored, labels = store.memories(str(number)), conversation["current"]
        counts = {
            "stored": len(stored),
            "labelled": len(labels),
            "right": sum(any(matches(memory, label) for memory in stored) for label in labels),  # a duplicate is wrong
            "corrected": len(conversation["stale"]),
            "stale": sum(any(value in memory.text for memory in stored) for value in conversation["stale"]),
        }
        for group in ("all", "Chinese" if conversation["kind"] in ("simplified", "traditional") else "English"):
            totals[group].update(counts)
    for group, total in totals.items():
        print(
            f"{group}: precision {total['right']}/{total['stored']}, recall {total['right']}/{total['labelled']}, "
            f"stale {total['stale']}/{total['corrected']}"
        )


def corrections(store: MemoryStore, cases: list[Json]) -> None:
    """The replies are the model's own. The question comes in a new conversation, so only memory can answer it."""
    keeper, right = MemoryKeeper(store), 0
    for number, case in enumerate(cases):
        chat = ChatAgent(memory=keeper, conversation=Conversation(db=store.db), session=str(number), tool_names=[])
        for message in (case["first"], case["correction"]):
            response = run_blocking(chat.execute(message, background_listeners=PRINTED))
            print(f"{message} -> {response.answer}", file=sys.stderr)
            keeper.finish()
        later = replace(chat, conversation=Conversation(db=store.db), memory=OnlyRecalls(store))
        answer = later.run_sync(case["question"]).answer
        right += (is_right := gives_the_new_value(answer, case))
        print(f"{'right' if is_right else 'wrong'}: {case['question']} -> {answer}", flush=True)
    print(f"the new value was answered in {right} of {len(cases)}")


class OnlyRecalls(MemoryKeeper):
    """Reading the last turn for memories would only make the benchmark longer."""

    async def read_later(self, ctx: RunContext, turn: Turn) -> None:
        pass


def gives_the_new_value(answer: str, case: Json) -> bool:
    """An answer that names both values counts only if the new one comes first."""
    first_named = re.search(f"(?P<new>{case['new']})|{case['old']}", answer)
    return bool(first_named and first_named["new"])


def recall(store: MemoryStore, path: Path) -> None:
    shares = []
    for conversation in read(path):
        session, turns_of = conversation["id"], defaultdict[str, set[str]](set)
        for turn in (turn for day in conversation["sessions"] for turn in day["turns"]):
            stored = store.put(session, Line(text=f"{turn['speaker']}: {turn['text']}").statement())
            turns_of[stored.memory.id].add(turn["id"])
        for question in conversation["questions"]:
            found = {
                turn for memory, _ in store.search(question["question"], session, 10) for turn in turns_of[memory.id]
            }
            shares.append(len(found & set(question["evidence"])) / len(set(question["evidence"])))
    print(f"evidence recall@10 {mean(shares):.3f} over {len(shares)} questions")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        scratch = MemoryStore(DbConnection(get_settings().model_copy(update={"playground_home": Path(home)})))
        match sys.argv[1:]:
            case ["extraction", *unseen]:
                extraction(scratch, read(UNSEEN if unseen else CONVERSATIONS))
            case ["corrections", *count]:
                corrections(scratch, read(CORRECTIONS)[: int(count[0]) if count else None])
            case ["recall", locomo]:
                recall(scratch, Path(locomo))
            case _:
                sys.exit(__doc__)
