"""The base of every agent. A paradigm writes `solve`; `run` records it and reports how it ended."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel

from agent.checks.miscopied import advice_on_numbers
from agent.context.acting import in_world
from agent.core.budget import Budget, Meter
from agent.core.ending import solve_and_report
from agent.core.nested import counted_by, inside_any_outer_run, outer_run, terms_of
from agent.core.options import NOT_AN_OPTION, HasOptions
from agent.core.response import AgentResponse, Answer, Tally
from agent.prompts.today import with_date, without_date
from llm.llm_client import LLMClient, get_llm_client
from llm.llm_response import LLMResponse
from llm.messages import Message, user, with_instruction
from llm.structured import Shape
from runtime import clock
from runtime.context import Approver, RunContext, Seam
from runtime.errors import UsageError
from runtime.events import Json, Listener, RunStart, Seen, ToolResult
from runtime.i18n import t
from runtime.record.run_store import RunStore, new_run_id
from runtime.text.names import checked_name
from runtime.text.strings import well_formed
from runtime.threads import run_blocking
from tools.tool_manager import AnyTool, ToolManager, get_tool_manager
from tools.world import OpenWorld, World, world_called

MAX_TASK_CHARACTERS = 1_000_000


@dataclass(kw_only=True)
class Agent(HasOptions, ABC):
    """These fields are the options that every agent has."""

    name: ClassVar[str]
    brings_tools: ClassVar[bool] = False  # it has tools of its own, which a comparison lets it keep
    also_tools: ClassVar[Sequence[str] | None] = ()  # the usual tools that it gets beside its project's; None for all
    _project_tools: ClassVar[Sequence[AnyTool]] = ()  # from the plugin that it was loaded from

    llm: LLMClient = field(default_factory=get_llm_client, metadata=NOT_AN_OPTION)
    tools: ToolManager = field(default_factory=get_tool_manager, metadata=NOT_AN_OPTION)  # or a list of tools
    tool_names: Sequence[str] | None = None  # None offers every tool
    model: str | None = None  # overrides the model of every role
    max_steps: int = 10  # model calls in one think-act-observe loop
    session: str = "default"
    knowledge_base: str = "default"
    temperature: float | None = None  # overrides LLM_TEMPERATURE
    instructions: str | None = None  # added to the system prompt of each of its model calls
    prompt_overlay: dict[str, str] | None = None  # texts that stand in for prompt files, by name
    world: str | type[World] | None = None  # it gets that world's tools and policy
    opened: OpenWorld | None = field(default=None, repr=False, metadata=NOT_AN_OPTION)  # its own object of that world

    def __post_init__(self) -> None:
        self.session, self.knowledge_base = checked_name(self.session), checked_name(self.knowledge_base)
        self.tools = self.tools if isinstance(self.tools, ToolManager) else ToolManager(self.tools)
        for name in (
            "temperature",
            "instructions",
            "world",
        ):  # a subclass may set these as it sets `name`, with no type
            if getattr(self, name) is None and self.__dataclass_fields__[name].default is None:
                vars(self).pop(name)
        own = list(self._project_tools)
        if self.world and not self.opened:
            self.opened = OpenWorld(world_called(self.world) if isinstance(self.world, str) else self.world)
            self.world, own = self.opened.kind.name, self.opened.tools() + own
        if own:
            self.tools = self.tools.plus(lambda: own, self.also_tools if self.tools is get_tool_manager() else None)
        if not (self.temperature is None or _is_a_temperature(self.temperature)):
            raise UsageError(t("temperature must be a number from 0 to 2."))
        self._check_counts()

    @abstractmethod
    async def solve(self, ctx: RunContext, task: str) -> Answer:
        """The paradigm itself. It fails by raising a `PlaygroundError`."""

    async def run(self, task: str, *, listeners: Sequence[Listener] = ()) -> AgentResponse:
        """A failed run is returned too, with `stop_reason` "error". Only wrong usage or settings raise."""
        if not (outer := outer_run.get()):
            return await self.execute(task, listeners=listeners)
        inner = copy(self)
        vars(inner).update(terms_of(outer, self.llm, self.model, self.temperature, self.prompt_overlay))
        return await inner.execute(
            task, listeners=[counted_by(outer), *listeners], isolated=outer.isolated, today=outer.today
        )

    def run_sync(self, task: str, *, listeners: Sequence[Listener] = ()) -> AgentResponse:
        return run_blocking(self.run(task, listeners=listeners))

    async def ask(
        self,
        ctx: RunContext,
        role: str,
        messages: Sequence[Message],
        tools: Sequence[Json] = (),
        *,
        shape: type[BaseModel] | None = None,
        may_call: bool = True,
    ) -> LLMResponse:
        messages = self._instructed(ctx, with_date(ctx, messages))
        complete = partial(self.llm.complete, ctx, tools=tools, role=role, model=self.model, shape=shape)
        reply = await complete(messages, may_call=may_call)
        if not (reply.tool_calls or shape) and (advice := advice_on_numbers(ctx, reply.text)):
            reply = await complete([*messages, reply.message, user(advice)], may_call=False)
        return without_date(ctx, reply)

    async def ask_for(self, shape: type[Shape], ctx: RunContext, role: str, messages: Sequence[Message]) -> Shape:
        messages = self._instructed(ctx, with_date(ctx, messages))
        return await self.llm.structured(ctx, messages, shape, role=role, model=self.model)

    async def call_tool(self, ctx: RunContext, name: str, /, **arguments: object) -> ToolResult:
        """Run a tool without asking the model. A call that fails gives a result with `is_error`."""
        offered = await self.tools.offer(ctx, [name] if self.tool_names is None else self.tool_names)
        return await self.tools.run(ctx, name, arguments, offered)

    def _instructed(self, ctx: RunContext, messages: Sequence[Message]) -> Sequence[Message]:
        policy = self.opened.world.policy if self.opened else ""
        added = "\n\n".join(
            filter(None, [ctx.prompt(policy) if isinstance(policy, Path) else policy, self.instructions])
        )
        return with_instruction(list(messages), added) if added else messages

    async def _solve_in_its_world(self, ctx: RunContext, task: str) -> Answer:
        if not self.opened:
            return await self.solve(ctx, task)
        async with in_world(ctx, self.opened, getattr(self, "conversation", None)):
            return await self.solve(ctx, task)

    def with_tools(self, own: Callable[[], Iterable[AnyTool]], shared: Sequence[str] | None = None) -> Self:
        """A copy that is offered `own()` and the `shared` tools, by default all, unless `tool_names` says otherwise."""
        return replace(self, tools=self.tools.plus(own, shared))

    async def execute(
        self,
        task: str,
        *,
        listeners: Sequence[Listener] = (),
        background_listeners: Sequence[Listener] = (),
        seam: Seam | None = None,
        isolated: bool = False,
        approver: Approver | None = None,
        parent: str | None = None,
        expected: str | None = None,
        replay_of: str | None = None,
        budget: Budget | None = None,
        today: str | None = None,
        seen: Seen | None = None,
    ) -> AgentResponse:
        """`run`, with the controls that the lab needs. A replay keeps its original's id and writes no file.

        `seen` is for a task that holds more than the user's own words, such as earlier replies.
        """
        task, tally, run_id = _checked_task(task), Tally(), replay_of or new_run_id()
        with ExitStack() as resources, ExitStack() as stack:  # the run file is closed first
            store = None if replay_of else RunStore(self.llm.settings.playground_home)
            tally.response._run_store = store
            recorders: list[Listener] = [tally, stack.enter_context(store.create(run_id))] if store else [tally]
            meter = Meter(budget, tally.response, [*recorders, *listeners]) if budget else None
            ctx = RunContext(
                run_id=run_id,
                task=task,
                today=clock.today() if today is None else today,
                session=self.session,
                knowledge_base=self.knowledge_base,
                isolated=isolated,
                listeners=(meter,) if meter else (*recorders, *listeners),
                background_listeners=tuple(background_listeners),
                model=self.model,
                temperature=self.temperature,
                prompt_overlay=self.prompt_overlay or {},
                seam=seam or Seam(),
                approver=approver,
                is_nested=seen is not None,
                resources=resources,
            )
            ctx.keep("llm", lambda: self.llm)  # for `client_of`
            start = RunStart(run_id=run_id, agent=self.name, task=task, options=self.options(), started_at=clock.now())
            prices = self.llm.prices if store else None
            ctx.emit(
                replace(start, today=ctx.today, parent=parent, expected=expected, isolated=isolated, prices=prices)
            )
            if seen:
                ctx.emit(seen)
            with inside_any_outer_run(ctx) as ctx:
                await solve_and_report(ctx, type(self).__name__, lambda: self._solve_in_its_world(ctx, task), meter)
        return tally.response


def _is_a_temperature(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 2


def _checked_task(task: str) -> str:
    if not task.strip():
        raise UsageError(t("The task is empty. Say what the agent should do."))
    if len(task) > MAX_TASK_CHARACTERS:
        raise UsageError(t("The task is over {limit} characters. Shorten it.", limit=f"{MAX_TASK_CHARACTERS:,}"))
    return well_formed(task.strip())
