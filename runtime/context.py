"""The state of one run, handed down from the agent to the model client and the tools."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from runtime.clock import Stopwatch
from runtime.errors import PlaygroundError, SetUpError
from runtime.events import (
    Choice,
    Event,
    Failure,
    Json,
    Listener,
    Lookup,
    LookupResult,
    Notice,
    PhaseEnd,
    PhaseStart,
    PromptUsed,
    Question,
    Recalled,
    Repair,
    Retrieved,
    Seen,
    ToolRequest,
    ToolResult,
)
from runtime.text.decoding import decode
from runtime.text.strings import fill

Request = TypeVar("Request", bound=Event)
Outcome = TypeVar("Outcome", bound=Event)
Kept = TypeVar("Kept")
Live = Callable[["RunContext", Request], Awaitable[Outcome]]
Approver = Callable[[Question], Awaitable[Choice | None]]  # None: nobody has answered

_decoded = lru_cache(decode)


class Seam:
    """The one door to all that is not deterministic. This one really does the work; replay puts in another."""

    async def perform(self, ctx: "RunContext", request: Request, live: Live[Request, Outcome]) -> Outcome:
        ctx.emit(request)
        try:
            outcome = await live(ctx, request)
        except PlaygroundError as error:
            ctx.emit(Failure(error=str(error), is_set_up=isinstance(error, SetUpError)))
            raise
        ctx.emit(outcome)
        return outcome

    def prompt(self, path: Path) -> str:
        return read_prompt(path)


def read_prompt(path: Path) -> str:
    """Read at each use, so that an edit takes effect in a menu or a notebook that is already open."""
    return _decoded(path.read_bytes()).strip()


@dataclass(frozen=True, kw_only=True)
class RunContext:
    """A place in a run. Children share everything but the place, so shared objects need no per-run state."""

    run_id: str = ""
    task: str = ""  # the user's own words
    today: str = ""  # the user's date, such as 2027-03-10. It is recorded, so a fork has its original's
    session: str = "default"
    knowledge_base: str = "default"
    isolated: bool = False  # neither read nor change what the user has stored in the session
    background: bool = False  # nobody is waiting for it, so other runs go first
    listeners: tuple[Listener, ...] = ()
    background_listeners: tuple[Listener, ...] = ()  # for work that goes on after the run, such as memory extraction
    model: str | None = None  # the agent's choice for every role, which its tools follow too
    temperature: float | None = None  # the agent's choice, likewise
    leans_on_tools: bool = False  # the agent should use a tool even for what the model could do by itself
    is_enough: Callable[[str], bool] | None = None  # asked of a reply as it streams. Once true, the rest is not read
    prompt_overlay: Mapping[str, str] = field(default_factory=dict)  # texts that stand in for prompt files, by name
    seam: Seam = field(default_factory=Seam)
    approver: Approver | None = None  # asks whoever is there whether a call may be made
    allowed: set[str] = field(default_factory=set)  # the tools that the user has approved for this conversation
    is_nested: bool = False  # a model may have written some of the task, as when another run has started this one
    place: str = ""
    scope: str = ""  # the place below which `happened` looks; empty for the whole run
    resources: ExitStack = field(default_factory=ExitStack)  # closed when the run ends
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    _kept: dict[str, Any] = field(default_factory=dict)
    _found: list[Event] = field(default_factory=list)
    _prompts: dict[str, str] = field(default_factory=dict)
    _children: Counter[str] = field(default_factory=Counter)

    def emit(self, event: Event, place: str | None = None) -> None:
        at = round(self.stopwatch.read(), 4)
        placed = replace(event, place=self.place if place is None else place, at=at)
        if isinstance(placed, ToolRequest | ToolResult | Retrieved | Recalled | Seen):
            self._found.append(placed)
        for listener in self.listeners:
            listener(placed)

    def happened(self, kind: type[Outcome], *, anywhere: bool = False) -> list[Outcome]:
        """The tool calls, tool results, retrievals or recalls so far."""
        scope = "" if anywhere else self.scope
        return [event for event in self._found if isinstance(event, kind) and event.place.startswith(scope)]

    def apart(self) -> "RunContext":
        """For one of several attempts at a task. It sees no other attempt's results, and leaves the session alone."""
        return replace(self, scope=f"{self.place}/", isolated=True)

    def keep(self, name: str, make: Callable[[], Kept]) -> Kept:
        """State that a tool or the client needs for the length of one run. It is made on first use."""
        if name not in self._kept:
            self._kept[name] = make()
        return cast(Kept, self._kept[name])

    def notice(self, text: str, /, **values: object) -> None:
        self.emit(Notice(text=text, values=values))

    def repair(self, text: str, /, **values: object) -> None:
        self.emit(Repair(text=text, values=values))

    def child(self, kind: str) -> "RunContext":
        """Places are counted by kind, as in model1, tool1, model2."""
        self._children[kind] += 1
        place = f"{self.place}/{kind}{self._children[kind]}".lstrip("/")
        return replace(self, place=place, _children=Counter())

    @contextmanager
    def phase(self, name: str, detail: str = "") -> Iterator["RunContext"]:
        inner = self.child(name)
        inner.emit(PhaseStart(name=name, detail=detail))
        try:
            yield inner
        finally:
            inner.emit(PhaseEnd())

    def call(self, kind: str, request: Request, live: Live[Request, Outcome]) -> Awaitable[Outcome]:
        """Send `request` through the seam. Its place is taken now, not when it is awaited."""
        return self.seam.perform(self.child(kind), request, live)

    async def lookup(self, name: str, read: Callable[["RunContext"], Awaitable[list[Json]]]) -> list[Json]:
        """Read something from outside the run, in a way that replay can repeat."""

        async def live(ctx: RunContext, _: Lookup) -> LookupResult:
            return LookupResult(items=await read(ctx))

        return (await self.call(name, Lookup(name=name), live)).items

    def prompt(self, path: Path, /, **values: object) -> str:
        """Fill in a prompt file. The template is recorded, so the run still replays after the file has changed."""
        if path.stem not in self._prompts:
            self._prompts[path.stem] = self.prompt_text(path)
            self.emit(PromptUsed(name=path.stem, text=self._prompts[path.stem]))
        return fill(self._prompts[path.stem], values)

    def prompt_text(self, path: Path) -> str:
        return self.prompt_overlay[path.stem] if path.stem in self.prompt_overlay else self.seam.prompt(path)
