"""Workspace: Chat, with a folder of its own and a sandbox to run code in.

It can make data, analyse it and leave a report. Skills cost it little: only their names and descriptions are in the
prompt, and it reads a skill's file when it needs one.

Good at: work that ends in a file, and calculations that are easier to program than to reason out.

Bad at: working with a small model, which has many tools to choose from and must write code that runs.
"""

from dataclasses import dataclass, replace

from agent.chat_agent import ChatAgent
from agent.core.response import Answer
from agent.prompts import prompt
from runtime.context import RunContext
from runtime.events import Json
from runtime.threads import in_thread
from tools.builtin.workspace.run_workspace import RunWorkspace
from tools.builtin.workspace.toolset import workspace_tools
from tools.tool import Tool

UPLOADS_TOLD = 5


@dataclass(kw_only=True)
class WorkspaceAgent(ChatAgent):
    name = "workspace"
    brings_tools = True

    setting: str = ""  # what it should know about where it is being used, such as a channel's commands

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        found = (await ctx.lookup("workspace", lambda ctx: in_thread(lambda: self._look_around(ctx))))[0]

        instruction = [prompt(ctx, "workspace"), self.setting]
        if found["skills"]:
            listing = "\n".join(f"- {name}: {description}" for name, description in found["skills"].items())
            instruction.append(prompt(ctx, "skills", skills=listing))
        preface = prompt(ctx, "uploads", names=", ".join(found["uploads"])) + "\n\n" if found["uploads"] else ""

        equipped = self.with_tools(self.own_tools)
        return await equipped.take_turn(
            replace(ctx, leans_on_tools=True), "\n\n".join(filter(None, instruction)), task, preface
        )

    def own_tools(self) -> list[Tool]:
        return workspace_tools(self.llm.settings)

    def _look_around(self, ctx: RunContext) -> list[Json]:
        here = RunWorkspace.of(ctx)
        if not ctx.isolated:
            here.folder.create()
            self.memory.store.publish(ctx.session)
        skills = {skill.name: skill.description for skill in here.skills}
        return [{"skills": skills, "uploads": here.folder.latest_uploads(UPLOADS_TOLD)}]
