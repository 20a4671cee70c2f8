"""Shows every tool with its schema, and tries each that has a harmless example."""

import json
from dataclasses import dataclass

from runtime.context import RunContext
from runtime.events import Json, ToolResult
from runtime.i18n import t
from runtime.terminal import screen
from runtime.text.strings import one_line
from runtime.threads import run_blocking
from tools.tool_manager import get_tool_manager


@dataclass(frozen=True)
class _Trial:
    function: Json
    example: Json | None
    outcome: ToolResult | None


def check_tools(*, as_json: bool = False) -> int:
    """Returns the exit code: 1 if an example failed."""
    trials = run_blocking(_try_all())
    if as_json:
        screen.show_json([_as_json(trial) for trial in trials])
    else:
        for trial in trials:
            _show(trial)
    return int(any(trial.outcome and trial.outcome.is_error for trial in trials))


async def _try_all() -> list[_Trial]:
    manager, ctx = get_tool_manager(), RunContext(isolated=True, listeners=(screen.NoticesOnce(),))
    offered = await manager.offer(ctx)
    trials = []
    for schema, (name, tool) in zip(offered, (await manager.select(ctx)).items(), strict=True):
        outcome = None if tool.example is None else await manager.run(ctx, name, tool.example, offered)
        trials.append(_Trial(schema["function"], tool.example, outcome))
    return trials


def _as_json(trial: _Trial) -> Json:
    outcome = {"result": trial.outcome.result, "is_error": trial.outcome.is_error} if trial.outcome else {}
    return {**trial.function, "example": trial.example, **outcome}


def _show(trial: _Trial) -> None:
    screen.show_result(f"{trial.function['name']}: {one_line(trial.function['description'], 300)}")
    screen.show_result(
        "  " + t("Schema: {schema}", schema=json.dumps(trial.function["parameters"], ensure_ascii=False))
    )
    if trial.outcome is None:
        screen.show_result("  " + t("Not tried: it has no example that is known to be harmless.") + "\n")
        return
    verdict = t("failed") if trial.outcome.is_error else t("ok")
    example = json.dumps(trial.example, ensure_ascii=False)
    screen.show_result(f"  [{verdict}] {example} -> {one_line(trial.outcome.result, 300)}\n")


if __name__ == "__main__":
    screen.run_program(check_tools)
