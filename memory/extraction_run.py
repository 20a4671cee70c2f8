"""Extraction as a run of its own, recorded as a child of the chat turn that it reads."""

from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import asdict
from pathlib import Path

from llm.llm_client import LLMClient
from memory import waiting
from memory.extraction import carry_out, judged, propose
from memory.memory_store import MemoryStore
from memory.records import Turn
from runtime import clock
from runtime.context import RunContext
from runtime.errors import located
from runtime.events import Json, Listener, MemoryDecision, RunEnd, RunStart
from runtime.record.run_store import EXTRACTION, RunStore, new_run_id
from runtime.threads import in_thread

_ATTRIBUTES_SHOWN = 30


async def read_turn(
    store: MemoryStore, llm: LLMClient, session: str, turn: waiting.WaitingTurn, listeners: Sequence[Listener]
) -> None:
    run_id = new_run_id()
    with (
        ExitStack() as resources,
        RunStore(store.db.settings.playground_home).create(run_id, extraction=True) as writer,
    ):
        ctx = RunContext(
            run_id=run_id,
            session=session,
            model=turn.model,
            background=True,
            resources=resources,
            listeners=(writer, *listeners),
        )
        ctx.keep("llm", lambda: llm)
        ctx.keep("file", lambda: writer.path)
        options = {"session": session, "model": turn.model, "turn": asdict(turn.turn)}
        start = RunStart(
            run_id=run_id,
            agent=EXTRACTION,
            task=turn.turn.question,
            options=options,
            started_at=clock.now(),
            parent=turn.run_id,
        )
        ctx.emit(start)
        try:
            ctx.emit(RunEnd(answer=await extract(ctx, store, turn), stop_reason="answered"))
        except Exception as error:  # even a bug must not leave the turn to fail every later recall
            with store.db.write() as db:
                waiting.note_failure(db, turn)
            ctx.emit(MemoryDecision(outcome="failed", reason=located(error)))
            ctx.emit(RunEnd(answer="", stop_reason="error", error=located(error)))


async def extract(ctx: RunContext, store: MemoryStore, turn: waiting.WaitingTurn) -> str:
    """Returns a line for each decision. The store is reached only through lookups, so a replay changes nothing."""

    async def known_attributes(ctx: RunContext) -> list[Json]:
        return [{"attribute": name} for name in store.attributes(ctx.session)[-_ATTRIBUTES_SHOWN:]]

    attributes = [item["attribute"] for item in await ctx.lookup("attributes", known_attributes)]
    verdicts = [await judged(ctx, store, one, turn.turn) for one in await propose(ctx, turn.turn, attributes)]

    def store_them(ctx: RunContext) -> list[Json]:
        with nullcontext() if ctx.isolated else store.db.write() as db:
            if db and not waiting.take(db, turn):  # it stops waiting in the transaction that stores its memories
                ctx.resources.callback(ctx.keep("file", Path).unlink, missing_ok=True)  # it was forgotten meanwhile
                return []
            decisions = [carry_out(ctx, store, one, turn.run_id, turn.said_at) for one in verdicts]
        for decision in decisions or [MemoryDecision(outcome="nothing")]:
            ctx.emit(decision)
        if any(decision.outcome in ("saved", "replaced") for decision in decisions):
            store.index(ctx, ctx.session)
        return [{"outcome": decision.outcome, "text": decision.text} for decision in decisions]

    decided = await ctx.lookup("decisions", lambda ctx: in_thread(lambda: store_them(ctx)))
    return "\n".join(f"{item['outcome']}: {item['text']}" for item in decided) or "nothing"


def recorded_turn(options: Json) -> waiting.WaitingTurn:
    return waiting.WaitingTurn(0, "", options.get("model"), "", Turn(**options["turn"]))
