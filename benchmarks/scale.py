"""Whether ten times as much costs no more than about ten times as much.

python -m benchmarks.scale

The model is scripted and the embedder made up, so only the project's own work is timed. Each figure is the best of
three, except those that build what the others read.
"""

import asyncio
import json
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from agent.chat_agent import ChatAgent
from agent.core.conversation import Conversation
from agent.core.session import Session
from agent.direct_agent import DirectAgent
from agent.react_agent import ReActAgent
from benchmarks.knowledge_base import MadeUpEmbedder
from database.db_connection import DbConnection
from lab.replay.calls import model_call
from lab.replay.replay import replay
from lab.report.export import render
from llm.messages import assistant, user
from llm.scripted import ScriptedLLM, tool_call
from memory.keeper import MemoryKeeper
from memory.manual import import_file
from memory.memory_store import MemoryStore
from runtime.context import RunContext
from runtime.record.run_store import RunStore, new_run_id, summarise
from runtime.settings import Settings
from tools.builtin.calculator.tool import CALCULATOR
from tools.tool_manager import ToolManager

Costs = dict[str, float]


def seconds(work: Callable[[], object], times: int = 3) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return min(once() for _ in range(times))


def long_run(db: DbConnection, steps: int) -> Costs:
    script = [tool_call("calculator", expression=f"{step} + 1") for step in range(steps)]
    llm, tools = ScriptedLLM([*script, "Done."], db.settings), ToolManager([CALCULATOR])
    running = seconds(lambda: ReActAgent(llm=llm, tools=tools, max_steps=steps + 1).run_sync("Count."), 1)
    recording = (store := RunStore(db.settings.playground_home)).open("last")
    assert recording.end and recording.end.answer == "Done."
    return {
        "file, MB": recording.path.stat().st_size / 1e6,
        "run": running,
        "read": seconds(lambda: store.open("last")),
        "show one call": seconds(lambda: model_call(recording, steps).sent),
        "replay": seconds(lambda: asyncio.run(replay(recording))),
        "export": seconds(lambda: render([recording]), 1),
    }


def long_conversation(db: DbConnection, turns: int) -> Costs:
    async def converse() -> None:
        for turn in range(turns):
            await conversation.save(RunContext(), [user(f"Question {turn}. " * 20), assistant(f"Answer {turn}. " * 40)])

    def one_more_turn() -> None:
        llm = ScriptedLLM(["An answer.", {"memories": []}], db.settings)
        agent = ChatAgent(llm=llm, tool_names=[], conversation=Conversation(resume=True, db=db), memory=keeper)
        assert agent.run_sync("And now?").ok
        keeper.finish()

    conversation, keeper = Conversation(db=db), MemoryKeeper(MemoryStore(db, MadeUpEmbedder()))
    return {
        "save every turn": seconds(lambda: asyncio.run(converse()), 1),
        "resume for one turn": seconds(one_more_turn),
        "list its turns": seconds(lambda: Session("default", keeper).turns(1)),
    }


def many_memories(db: DbConnection, count: int) -> Costs:
    store, file, words = MemoryStore(db, MadeUpEmbedder()), db.settings.playground_home / "in.jsonl", random.Random(1)
    store.reranker = None
    texts = [" ".join(f"word{words.randrange(5000)}" for _ in range(10)) for _ in range(count)]
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), encoding="utf-8")
    importing = seconds(lambda: import_file(store, "default", file), 1)
    return {
        "import": importing + seconds(lambda: store.index(RunContext(), "default", everything=True), 1),
        "search": seconds(lambda: store.search(texts[7])),
        "list": seconds(store.memories),
        "forget one": seconds(lambda: store.forget("default", store.get("default", "last"))),
    }


def many_runs(db: DbConnection, count: int) -> Costs:
    DirectAgent(llm=ScriptedLLM(["Hello."], db.settings)).run_sync("Hi.")
    recorded = (store := RunStore(db.settings.playground_home)).paths()[0].read_bytes()
    for number in range(count):
        (store.folder / f"2000{number:017}-{new_run_id()}.jsonl").write_bytes(recorded)
    return {
        "list the latest": seconds(lambda: list(map(summarise, store.paths()[:20]))),
        "find one": seconds(lambda: store.open("last")),
        "find a session's": seconds(Session("default", MemoryKeeper(MemoryStore(db))).runs),
    }


def costs(measure: Callable[[DbConnection, int], Costs], size: int) -> Costs:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        closing(DbConnection(Settings(playground_home=Path(home)))) as db,
    ):
        return measure(db, size)


if __name__ == "__main__":
    for measure, size in ((long_run, 2000), (long_conversation, 1000), (many_memories, 10_000), (many_runs, 10_000)):
        costs(measure, 10)  # so that no figure includes an import
        tenth, whole = costs(measure, size // 10), costs(measure, size)
        for name in whole:
            print(f"{measure.__name__} of {size}, {name}: {tenth[name]:.3g} -> {whole[name]:.3g}", end=" ")
            print(f"({whole[name] / tenth[name]:.1f} times)", flush=True)
