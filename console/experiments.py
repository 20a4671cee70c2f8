"""Compare, evaluate and self-test, at the terminal."""

import asyncio
import re
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from console.configuration.first_start import offer_setup
from console.trace import Trace
from lab.evaluation.compare import Entry, compare, line_up
from lab.evaluation.evaluate import Evaluation
from lab.evaluation.progress import Result
from lab.evaluation.selftest import CaseResult, selftest, summary_of
from lab.evaluation.task_file import read_tasks
from lab.report import tables
from lab.report.export import check_target, write_page
from runtime import environment
from runtime.errors import UsageError
from runtime.events import Json, Notice
from runtime.i18n import t
from runtime.record.run_store import RunStore
from runtime.terminal import screen

_WIDE_TERMINAL = 110


class _Warnings(screen.NoticesOnce):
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
        agents = await line_up(names, options, [screen.NoticesOnce()])
        label = t(
            "Comparing {agents} on {model}", agents=", ".join(agent.name for agent in agents), model=agents[0].model
        )
        with screen.progress(label, len(agents)) as move_to:
            done: list[Entry] = []

            def count(entry: Entry) -> None:
                done.append(entry)
                move_to(len(done))
                screen.say(f"{entry.response.agent}: {entry.response.stop_reason}, {entry.response.run_id}", "dim")

            warnings = _Warnings()
            return await compare(agents, task, expected, on_entry=count, listeners=lambda _: [warnings])

    entries = asyncio.run(run())
    ids = [entry.response.run_id for entry in entries]
    if as_json:
        screen.show_json([entry.to_json() for entry in entries])
    else:
        _show_comparison(*tables.comparison_table(entries))
    if page:
        write_page([RunStore(environment.home()).open(run_id) for run_id in ids], page)
        screen.say(t("Saved to {path}.", path=page))
    else:
        screen.say(t("For a page to share: playground runs export {ids} -o comparison.html", ids=" ".join(ids)), "dim")
    return int(not any(entry.response.ok for entry in entries))


def _show_comparison(headings: list[str], rows: list[list[str]]) -> None:
    """In a narrow terminal the answers have no room beside the figures, and go above them."""
    if screen.console(results=True).width < _WIDE_TERMINAL:
        screen.show_table(headings[:2], [row[:2] for row in rows])
        screen.show_result("")
        headings, *rows = ([row[0], *row[2:]] for row in (headings, *rows))
    screen.show_table(headings, rows)


def run_evaluation(
    file: str, names: list[str] | None, options: Json, limit: int | None, *, fresh: bool, as_json: bool
) -> int:
    tasks = read_tasks(file)[:limit]
    offer_setup()
    agents = asyncio.run(line_up(names, options, [screen.NoticesOnce()]))
    evaluation = Evaluation(agents, tasks, fresh=fresh)
    if done := len(evaluation.results):
        screen.say(
            t("Resuming: {done} of {total} runs are done. --fresh starts again.", done=done, total=evaluation.total)
        )
    label = t("Evaluating {count} tasks on {model}", count=len(tasks), model=agents[0].model)
    with screen.progress(label, evaluation.total) as move_to:

        def count(result: Result) -> None:
            nonlocal done
            move_to(done := done + 1)
            verdict = (
                t("failed") + f": {result.answer}" if result.failed else t("right") if result.correct else t("wrong")
            )
            screen.say(f"[{done}/{evaluation.total}] {result.task} {result.agent} {result.run_id} {verdict}", "dim")

        move_to(done)
        try:
            summaries = asyncio.run(evaluation.run(count, [_Warnings()]))
        except KeyboardInterrupt:
            screen.say(t("The finished runs are saved. The same command goes on from here."))
            raise
    if as_json:
        results = {"agents": list(map(asdict, summaries)), "results": list(map(asdict, evaluation.results))}
        screen.show_json({"model": agents[0].model, "tasks": len(tasks), **results})
    else:
        screen.show_table(*tables.evaluation_table(summaries))
        screen.show_result("\n".join(["", *tables.chart(summaries)]))
        screen.say(t("A tie is a difference that luck could explain. More tasks can tell the agents apart."), "dim")
    return int(all(summary.errors == summary.tasks for summary in summaries))


def run_selftest(cases: list[str] | None, model: str | None, *, verbose: bool, as_json: bool) -> int:
    """Returns the exit code: 1 if a case failed."""
    labels = {"pass": t("pass"), "fail": t("fail"), "skipped": t("skipped")}

    def show(result: CaseResult) -> None:
        line = f"[{labels[result.status]}] {result.case}: {result.reason} ({result.seconds:g} s)"
        screen.say(line, "dim") if as_json else screen.show_result(line)

    offer_setup()
    with closing(Trace()) as trace:
        results = asyncio.run(selftest(cases, model, show, [trace if verbose else _Warnings()]))
    report = summary_of(results)
    if as_json:
        screen.show_json(report)
    else:
        screen.show_result(t("{passed} passed, {failed} failed, {skipped} skipped.", **report))
    return int(report["failed"] > 0)
