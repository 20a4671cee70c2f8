"""Shows every tool with its schema, and tries each that has a harmless example."""

import json

from runtime.context import RunContext
from runtime.events import Json
from runtime.i18n import t
from runtime.terminal import screen
from runtime.text.strings import one_line
from runtime.threads import run_blocking
from tools.tool_manager import get_tool_manager


def check_tools(*, as_json: bool = False) -> int:
    """Returns the exit code: 1 if an example failed."""
    trials = run_blocking(_try_all())
    if as_json:
        screen.show_json(trials)
    else:
        for trial in trials:
            _show(trial)
    return int(any(trial.get("is_error") for trial in trials))


async def _try_all() -> list[Json]:
    manager, ctx = get_tool_manager(), RunContext(isolated=True, listeners=(screen.NoticesOnce(),))
    offered = await manager.offer(ctx)
    trials = []
    for schema, (name, tool) in zip(offered, (await manager.select(ctx)).items(), strict=True):
        trial = {**schema["function"], "example": tool.example}
        if tool.example is not None:
            outcome = await manager.run(ctx, name, tool.example, offered)
            trial |= {"result": outcome.result, "is_error": outcome.is_error}
        trials.append(trial)
    return trials


def _show(trial: Json) -> None:
    screen.show_result(f"{trial['name']}: {one_line(trial['description'], 300)}")
    screen.show_result("  " + t("Schema: {schema}", schema=json.dumps(trial["parameters"], ensure_ascii=False)))
    if trial["example"] is None:
        screen.show_result("  " + t("Not tried: it has no example that is known to be harmless.") + "\n")
        return
    verdict = t("failed") if trial["is_error"] else t("ok")
    example = json.dumps(trial["example"], ensure_ascii=False)
    screen.show_result(f"  [{verdict}] {example} -> {one_line(trial['result'], 300)}\n")


if __name__ == "__main__":
    screen.run_program(check_tools)
