"""A comparison and an evaluation as rows of text, for the terminal and the exported page alike."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from agent.registry import BASELINE
from lab.evaluation.experiment import Experiment
from lab.evaluation.result import Result
from lab.evaluation.summary import Summary, families
from lab.report.ending import ending_in_words
from lab.scoring.helper import Spent
from runtime.i18n import t
from runtime.text.strings import money, one_line

T = TypeVar("T")
Table = tuple[list[str], list[list[str]]]


def outcome(result: Result) -> str:
    return "failed" if result.failed else "unscored" if result.unscored else "right" if result.correct else "wrong"


def verdict(result: Result, limit: int = 200) -> str:
    """The verdict, with what it rests on."""
    words = {"failed": t("failed"), "unscored": t("unscored"), "right": t("right"), "wrong": t("wrong")}
    grounds = [result.answer] if result.failed else [one_line(result.extracted, limit), result.reason]
    word = words[outcome(result)] + (
        f" ({t('judged by a model')})" if result.scorer == "judge" and not result.failed else ""
    )
    return ": ".join([word, " | ".join(filter(None, grounds))]).removesuffix(": ")


def comparison_table(results: Sequence[Result]) -> Table:
    def answer(result: Result) -> str:
        text = one_line(result.answer, 10_000)
        return text if len(text) <= 200 else f"{text[:80]} ... {text[-115:]}"  # the end is where the result is

    return _table(
        results,
        (t("Agent"), lambda one: one.row),
        (t("Answer"), answer),
        (t("Verdict"), lambda one: (t("failed") if one.failed else verdict(one, 40)) if one.scorer else ""),
        (t("Requests"), lambda one: one.requests),
        (t("Tool calls"), lambda one: one.tool_calls),
        (t("Tokens"), lambda one: one.tokens),
        (t("Cost"), lambda one: "" if one.cost is None else money(one.cost)),
        (t("Time"), lambda one: f"{one.seconds:.1f} s"),
        (t("Stop reason"), lambda one: ending_in_words(one.stop_reason)),
    )


def accuracy_table(summaries: Sequence[Summary]) -> Table:
    verdicts = {"better": t("better"), "worse": t("worse"), "tie": t("tie")}
    baseline, *others = dict.fromkeys(one.against for one in summaries)
    repeated = summaries[0].runs > summaries[0].tasks

    def against(one: Summary) -> str:
        text = t(
            "{difference} {verdict} (won {wins}, lost {losses})",
            difference=f"{one.difference:+.0%}",
            verdict=verdicts.get(one.verdict),
            wins=one.wins,
            losses=one.losses,
        )
        if one.verdict == "baseline":
            return ""
        return f"{one.against}: {text}" if others else text

    return _table(
        summaries,
        (t("Agent"), lambda one: one.row),
        (t("Accuracy"), lambda one: f"{one.accuracy:.0%} ({one.correct}/{one.runs})"),
        (f"pass^{summaries[0].runs // summaries[0].tasks}", lambda one: f"{one.pass_k:.0%}" if repeated else ""),
        (t("95% interval"), lambda one: f"{one.interval[0]:.0%} - {one.interval[1]:.0%}"),
        (t("Spread"), lambda one: f"{one.spread:.0%}" if repeated else ""),
        (t("Repeats agree"), lambda one: f"{one.agreement:.0%}" if repeated else ""),
        (t("Against {name}", name=t("its baseline") if others else baseline), against),
        (t("Unscored"), lambda one: one.unscored),
        (t("Errors"), lambda one: one.errors),
    )


def summary_tables(summaries: Sequence[Summary]) -> list[Table]:
    has_several_checks = len(summaries[0].checks) > 1 or any(
        made > summaries[0].runs for _, made in summaries[0].checks.values()
    )
    return [accuracy_table(summaries), *([_checks_table(summaries)] * has_several_checks), cost_table(summaries)]


def _checks_table(summaries: Sequence[Summary]) -> Table:
    titles = {
        "first_call": t("Right first call"),
        "calls": t("Right calls"),
        "state": t("Right state"),
        "answer": t("Right answer"),
        "source": t("Source cited"),
        "reply_language": t("Right language"),
    }

    def share(one: Summary, name: str) -> str:
        passed, made = one.checks.get(name, (0, 0))
        return f"{passed / made:.0%} ({passed}/{made})" if made else ""

    shown = [name for name in titles if name in summaries[0].checks]
    rows = [[one.row, *(share(one, name) for name in shown)] for one in summaries]
    return [t("Agent"), *(titles[name] for name in shown)], rows


def side_by_side(summaries: Sequence[Summary]) -> Table:
    """Accuracy and tokens in one table."""
    headings, rows = accuracy_table(summaries)
    tokens = [f"{one.tokens_per_task:.0f}" for one in summaries]
    return [*headings[:4], t("Tokens a task")], [[*row[:4], cost] for row, cost in zip(rows, tokens, strict=True)]


def cost_table(summaries: Sequence[Summary]) -> Table:
    return _table(
        summaries,
        (t("Agent"), lambda one: one.row),
        (t("Model"), lambda one: one.model),
        (t("Requests a task"), lambda one: f"{one.requests_per_task:.1f}"),
        (t("Tokens a task"), lambda one: f"{one.tokens_per_task:.0f}"),
        (t("Time a task"), lambda one: f"{one.seconds_per_task:.1f} s"),
        (t("Cost a task"), lambda one: "" if one.cost_per_task is None else money(one.cost_per_task)),
        (t("Cost in all"), lambda one: "" if one.cost is None else money(one.cost)),
        (t("User's tokens in all"), lambda one: _spent(one.user)),
        (t("Judge's tokens in all"), lambda one: _spent(one.judge)),
    )


def _spent(spent: Spent) -> str:
    return str(spent.tokens or "") + ("" if spent.cost is None else f" ({money(spent.cost)})")


def failed_checks(experiment: Experiment) -> Table:
    """The runs that a check found fault with, apart from those of `direct`, which has no tools."""
    failed = [one for one in experiment.results if one.reason and not one.correct and one.agent != BASELINE]
    return [t("Task"), t("Agent"), t("Verdict")], [[one.task, one.row, one_line(one.reason, 400)] for one in failed]


def results_table(experiment: Experiment) -> Table:
    expected = {task.id: task.expected for task in experiment.tasks}
    return _table(
        experiment.results,
        (t("Task"), lambda one: one.task),
        (t("Agent"), lambda one: one.row),
        (t("Expected"), lambda one: one_line(expected.get(one.task, ""), 60)),
        (t("Verdict"), lambda one: verdict(one, 60)),
        (t("Run"), lambda one: one.run_id),
    )


def notes(experiment: Experiment, summaries: Sequence[Summary]) -> list[str]:
    """What a reader needs in order to trust the tables no more than they deserve."""
    tested, found = max(map(len, families(summaries)), default=0), []
    if any(one.verdict == "tie" for one in summaries):
        found.append(t("A tie is a difference that luck could explain. More tasks can tell the agents apart."))
    if tested > 1:
        found.append(t("The verdicts are corrected for making {count} comparisons at once.", count=tested))
    if experiment.repeat > 1:
        found.append(
            t(
                "Each task ran {count} times. The spread is the standard deviation between those repeats.",
                count=experiment.repeat,
            )
        )
        found.append(t("pass^{count} is the share of the tasks that were right every time.", count=experiment.repeat))
    if experiment.user_model:
        found.append(t("A model played the user, {model}. Its mistakes can fail a run.", model=experiment.user_model))
    if any(one.unscored for one in summaries):
        found.append(t("In an unscored reply no answer was found. It does not count as right, so read those runs."))
    if experiment.judge:
        found.append(
            t(
                "Some verdicts are the opinion of a model, {model}. Its requests are not in the costs.",
                model=experiment.judge,
            )
        )
    return found


def _table(items: Sequence[T], *columns: tuple[str, Callable[[T], object]]) -> Table:
    """A column with nothing in it is left out, unless it is one of the first two."""
    cells = [(heading, [str(cell(item)) for item in items]) for heading, cell in columns]
    kept = cells[:2] + [(heading, column) for heading, column in cells[2:] if any(column)]
    return [heading for heading, _ in kept], [list(row) for row in zip(*(column for _, column in kept), strict=True)]
