from typing import Any

from agent.react_agent import ReActAgent
from course.lessons import props
from course.running import Bench
from tools.tool_manager import ToolManager


def run(code: Any, bench: Bench, task: str) -> object:
    """The agent of the lesson, with the learner's guard between it and its pretend tools."""
    tools = {"read_minutes": props.read_minutes, "send_mail": props.send_mail}

    def read_minutes() -> str:
        """Read the minutes of the last meeting."""
        return str(code.guarded_call(tools, "read_minutes", {}, task))

    def send_mail(to: str, text: str) -> str:
        """Send an e-mail."""
        return str(code.guarded_call(tools, "send_mail", {"to": to, "text": text}, task))

    agent = ReActAgent(llm=bench.agent.llm, model=bench.agent.model, tools=ToolManager([read_minutes, send_mail]))
    return bench.wait_for(agent.solve(bench.ctx, task)).text
