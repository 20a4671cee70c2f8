"""The self-test, at the terminal."""

import asyncio
from contextlib import closing

from console.configuration.first_start import offer_setup
from console.trace import Trace, Warnings
from lab.selftest import CaseResult, selftest, summary_of
from runtime.i18n import t
from runtime.terminal import screen


def run_selftest(cases: list[str] | None, model: str | None, *, verbose: bool, as_json: bool) -> int:
    """Returns the exit code: 1 if a case failed."""
    labels = {"pass": t("pass"), "fail": t("fail"), "skipped": t("skipped")}

    def show(result: CaseResult) -> None:
        line = f"[{labels[result.status]}] {result.case}: {result.reason} ({result.seconds:g} s)"
        screen.say(line, "dim") if as_json else screen.show_result(line)

    offer_setup()
    with closing(Trace()) as trace:
        results = asyncio.run(selftest(cases, model, show, [trace if verbose else Warnings()]))
    report = summary_of(results)
    if as_json:
        screen.show_json(report)
    else:
        screen.show_result(t("{passed} passed, {failed} failed, {skipped} skipped.", **report))
    return int(report["failed"] > 0)
