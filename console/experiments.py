"""Compare, evaluate and self-test, at the terminal."""

import asyncio
import re
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from console.first_start import offer_setup
from console.trace import Trace
from lab import tables
from lab.compare import Entry, compare, line_up
from lab.evaluate import Evaluation
from lab.export import check_target, write_page
from lab.progress import Result
from lab.selftest import CaseResult, selftest, summary_of
from lab.task_file import read_tasks
from runtime import environment, terminal
from runtime.errors import UsageError
from runtime.events import Json, Notice
from runtime.i18n import t
from runtime.run_store import RunStore

_WIDE_TERMINAL = 110


class _Warnings(terminal.NoticesOnce):
    """Only what was noticed inside a model or tool call, such as a cut prompt. The table tells the rest."""

    def __call__(self, event: object) -> None:
        if type(event) is Notice and re.search(r"(model|tool)\d+$", event.place):
            super().__call__(event)


def run_comparison(
    task: str, names: list[str] | None, options: Json, expected: str | None, page: Path | None, *, as_json: bool
) -> int:
    """Returns the exit code: 1 only if no agent answered."""
    if expected is not None and not expected.strip():
        raise UsageError(t("--expect is empty. Give the right answer, or leave it out."))
    if page:
        check_target(page)
    offer_setup()

    async def run() -> list[Entry]:
        agents = await line_up(names, options, [terminal.NoticesOnce()])
        label = t(
            "Comparing {agents} on {model}", agents=", ".join(agent.name for agent in agents), model=agents[0].model
        )
        with terminal.progress(label, len(agents)) as move_to:
            done: list[Entry] = []

            def count(entry: Entry) -> None:
                done.append(entry)
                move_to(len(done))
                terminal.say(f"{entry.response.agent}: {entry.response.stop_reason}, {entry.response.run_id}", "dim")

            warnings = _Warnings()
            return await compare(agents, task, expected, on_entry=count, listeners=lambda _: [warnings])

    entries = asyncio.run(run())
    ids = [entry.response.run_id for entry in entries]
    if as_json:
        terminal.show_json([entry.to_json() for entry in entries])
    else:
        _show_comparison(*tables.comparison_table(entries))
    if page:
        write_page([RunStore(environment.home()).open(run_id) for run_id in ids], page)
        terminal.say(t("Saved to {path}.", path=page))
    else:
        terminal.say(
            t("For a page to share: playground runs export {ids} -o comparison.html", ids=" ".join(ids)), "dim"
        )
    return int(not any(entry.response.ok for entry in entries))


def _show_comparison(headings: list[str], rows: list[list[str]]) -> None:
    """In a narrow terminal the answers have no room beside the figures, and go above them."""
    if terminal.console(results=True).width < _WIDE_TERMINAL:
        terminal.show_table(headings[:2], [row[:2] for row in rows])
        terminal.show_result("")
        headings, *rows = ([row[0], *row[2:]] for row in (headings, *rows))
    terminal.show_table(headings, rows)


def run_evaluation(
    file: str, names: list[str] | None, options: Json, limit: int | None, *, fresh: bool, as_json: bool
) -> int:
    tasks = read_tasks(file)[:limit]
    offer_setup()
    agents = asyncio.run(line_up(names, options, [terminal.NoticesOnce()]))
    evaluation = Evaluation(agents, tasks, fresh=fresh)
    if done := len(evaluation.results):
        terminal.say(
            t("Resuming: {done} of {total} runs are done. --fresh starts again.", done=done, total=evaluation.total)
        )
    label = t("Evaluating {count} tasks on {model}", count=len(tasks), model=agents[0].model)
    with terminal.progress(label, evaluation.total) as move_to:

        def count(result: Result) -> None:
            nonlocal done
            move_to(done := done + 1)
            verdict = (
                t("failed") + f": {result.answer}" if result.failed else t("right") if result.correct else t("wrong")
            )
            terminal.say(f"[{done}/{evaluation.total}] {result.task} {result.agent} {result.run_id} {verdict}", "dim")

        move_to(done)
        try:
            summaries = asyncio.run(evaluation.run(count, [_Warnings()]))
        except KeyboardInterrupt:
            terminal.say(t("The finished runs are saved. The same command goes on from here."))
            raise
    if as_json:
        results = {"agents": list(map(asdict, summaries)), "results": list(map(asdict, evaluation.results))}
        terminal.show_json({"model": agents[0].model, "tasks": len(tasks), **results})
    else:
        terminal.show_table(*tables.evaluation_table(summaries))
        terminal.show_result("\n".join(["", *tables.chart(summaries)]))
        terminal.say(t("A tie is a difference that luck could explain. More tasks can tell the agents apart."), "dim")
    return int(all(summary.errors == summary.tasks for summary in summaries))


def run_selftest(cases: list[str] | None, model: str | None, *, verbose: bool, as_json: bool) -> int:
    """Returns the exit code: 1 if a case failed."""
    labels = {"pass": t("pass"), "fail": t("fail"), "skipped": t("skipped")}

    def show(result: CaseResult) -> None:
        line = f"[{labels[result.status]}] {result.case}: {result.reason} ({result.seconds:g} s)"
        terminal.say(line, "dim") if as_json else terminal.show_result(line)

    offer_setup()
    with closing(Trace()) as trace:
        results = asyncio.run(selftest(cases, model, show, [trace if verbose else _Warnings()]))
    report = summary_of(results)
    if as_json:
        terminal.show_json(report)
    else:
        terminal.show_result(t("{passed} passed, {failed} failed, {skipped} skipped.", **report))
    return int(report["failed"] > 0)
