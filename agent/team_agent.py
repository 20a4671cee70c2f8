"""Team, with hand-offs (as in OpenAI's Swarm, 2024): a coordinator passes the request to the member who fits it.

A hand-off is an ordinary tool call. After it, the same loop runs again with another instruction and other tools.

Good at: many kinds of request. Each member sees only its own few tools, so its prompt is short and its choice easy.

Bad at: a request that needs two members, since only one answers. Each hand-off costs a model call, and can go wrong.
"""

from dataclasses import dataclass, field, replace

from agent.context.history import words_only
from agent.core.agent import Agent
from agent.core.callback import Callback, CallbackSeam
from agent.core.conversation import Conversation
from agent.core.options import NOT_AN_OPTION
from agent.core.response import Answer
from agent.core.team import DEFAULT_TEAM, Member
from agent.prompts import prompt
from agent.react_agent import think_act_observe
from llm.messages import assistant, system, user
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import HandedOff, Json
from runtime.i18n import t
from tools.tool import Tool


class Transfer(Tool):
    name = "transfer_to_agent"

    def __init__(self, members: dict[str, Member]) -> None:
        names, subjects = list(members), "; ".join(one.description or one.name for one in members.values())
        self.description = f"Hand the request to another agent. Use it for any request about: {subjects}."
        self.parameters = {"type": "object", "properties": {"agent_name": {"enum": names}}, "required": ["agent_name"]}

    async def run(self, arguments: Json, ctx: RunContext) -> object:
        return arguments["agent_name"]


@dataclass(kw_only=True)
class TeamAgent(Agent):
    """Each `run` is one turn of the same conversation, and starts at the coordinator."""

    name = "team"
    brings_tools = True

    team: Member = field(default_factory=lambda: Member.from_file(DEFAULT_TEAM))
    max_hand_offs: int = 5
    before_model_callback: Callback | None = field(default=None, metadata=NOT_AN_OPTION)
    conversation: Conversation = field(default_factory=Conversation, metadata=NOT_AN_OPTION)

    def __post_init__(self) -> None:
        self.team = Member.model_validate(self.team)  # from a run file, it comes as JSON
        super().__post_init__()

    def options(self) -> Json:
        return super().options() | {"team": self.team.model_dump()}

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        history = [*words_only(await self.conversation.history(ctx, self)), user(task)]
        member, hand_offs = self.team, 0
        while True:
            reachable = self.team.reachable_from(member)
            if at_limit := bool(reachable) and hand_offs == self.max_hand_offs:
                ctx.notice(
                    "The limit of {limit} hand-offs is reached, so {name} answers.", limit=hand_offs, name=member.name
                )
                reachable = {}

            with ctx.phase("member", member.name) as phase:
                phase = replace(phase, leans_on_tools=True)
                if self.before_model_callback:
                    phase = replace(phase, seam=CallbackSeam(phase.seam, member.name, self.before_model_callback))
                instruction = _instruction(phase, member, reachable)
                messages = [system(instruction), *history] if instruction else list(history)
                worker = self._as(member, reachable)
                answer = await think_act_observe(worker, phase, "llm", messages, ends_with=Transfer.name)

            if messages[-1]["role"] != "tool":  # it ended in words, not in a transfer
                await self.conversation.save(ctx, [user(task), assistant(answer.text)])
                was_forced = at_limit and answer.stop_reason == "answered"
                return replace(answer, stop_reason="step_limit") if was_forced else answer
            if answer.text not in reachable:  # the result was edited
                raise ModelError(t("{giver} cannot hand over to {taker}.", giver=member.name, taker=answer.text))
            if sum(message["role"] == "tool" for message in messages[-2:]) > 1:
                ctx.notice("Several calls were made at once, and only the first hand-off is followed.")
            ctx.emit(HandedOff(giver=member.name, taker=answer.text))
            member, hand_offs = reachable[answer.text], hand_offs + 1

    def _as(self, member: Member, reachable: dict[str, Member]) -> Agent:
        """This agent, with the member's tools. `tool_names` limits those, and gives the coordinator the rest."""
        names, own = member.shared_tools, member.own_tools
        if self.tool_names is not None:
            others = {name for one in self.team.everyone() for name in one.shared_tools} - set(names)
            names = [name for name in self.tool_names if name in names or (member is self.team and name not in others)]
        if reachable:
            own.append(Transfer(reachable))
        return replace(self, tool_names=None).with_tools(lambda: own, names)


def _instruction(ctx: RunContext, member: Member, reachable: dict[str, Member]) -> str:
    parts = [prompt(ctx, "member_name", name=member.name) if member.add_name_to_instruction else "", member.instruction]
    if reachable and member.default_transfer_message is None:
        listing = "\n".join(f"- {one.name}: {one.description}".removesuffix(": ") for one in reachable.values())
        parts.append(prompt(ctx, "transfer", members=listing))
    elif reachable:
        parts.append(member.default_transfer_message or "")
    return "\n\n".join(filter(None, map(str.strip, parts)))
