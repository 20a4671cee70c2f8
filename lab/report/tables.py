"""A comparison and an evaluation as rows of text, for the terminal and the exported page alike."""

from collections.abc import Sequence
from string import ascii_uppercase

from lab.evaluation.compare import Entry
from lab.evaluation.evaluate import Summary
from runtime.i18n import t
from runtime.text.strings import one_line

Table = tuple[list[str], list[list[str]]]
_CHART_WIDTH, _CHART_ROWS = 50, 10


def comparison_table(entries: Sequence[Entry]) -> Table:
    judged = any(entry.correct is not None for entry in entries)
    headings = [t("Agent"), t("Answer"), *[t("Correct")] * judged]
    headings += [t("Model calls"), t("Tool calls"), t("Tokens"), t("Time"), t("Stop reason")]
    rows = []
    for entry in entries:
        response, verdict = entry.response, {True: t("yes"), False: t("no"), None: ""}[entry.correct]
        text = one_line(response.error or response.answer, 10_000)
        text = text if len(text) <= 200 else f"{text[:80]} ... {text[-115:]}"  # the end is where the result is
        costs = response.model_calls, len(response.tool_calls), response.usage.total, f"{response.seconds:.1f} s"
        rows.append([response.agent, text, *[verdict] * judged, *map(str, costs), response.stop_reason])
    return headings, rows


def evaluation_table(summaries: Sequence[Summary]) -> Table:
    verdicts = {"better": t("better"), "worse": t("worse"), "tie": t("tie")}
    headings = [
        t("Agent"),
        t("Accuracy"),
        t("95% interval"),
        t("Against direct"),
        t("Errors"),
        t("Tokens a task"),
        t("Time a task"),
    ]
    rows = []
    for one in summaries:
        against = t(
            "{difference} {verdict} (won {wins}, lost {losses})",
            difference=f"{one.difference:+.0%}",
            verdict=verdicts.get(one.verdict),
            wins=one.wins,
            losses=one.losses,
        )
        rows.append(
            [
                one.agent,
                f"{one.accuracy:.0%} ({one.correct}/{one.tasks})",
                f"{one.interval[0]:.0%} - {one.interval[1]:.0%}",
                against if one.verdict in verdicts else "",
                str(one.errors),
                f"{one.tokens_per_task:.0f}",
                f"{one.seconds_per_task:.1f} s",
            ]
        )
    return headings, rows


def chart(summaries: Sequence[Summary]) -> list[str]:
    """Accuracy against tokens, in plain ASCII. A letter is an agent, and the dots above and below its interval."""
    most = max(summary.tokens_per_task for summary in summaries) or 1
    grid = [[" "] * (_CHART_WIDTH + len(summaries)) for _ in range(_CHART_ROWS + 1)]
    taken: set[int] = set()
    for letter, summary in zip(ascii_uppercase, summaries, strict=False):
        column = round(summary.tokens_per_task / most * (_CHART_WIDTH - 1))
        while column in taken:
            column += 1
        taken.add(column)
        low, high = (round(bound * _CHART_ROWS) for bound in summary.interval)
        for row in range(low, high + 1):
            grid[row][column] = ":"
        grid[round(summary.accuracy * _CHART_ROWS)][column] = letter
    labels = [f"{row / _CHART_ROWS:.0%}" if row % 5 == 0 else "" for row in range(_CHART_ROWS + 1)]
    plot = [f"{label:>5} |{''.join(cells)}".rstrip() for label, cells in zip(labels, grid, strict=True)]
    legend = "  ".join(f"{letter} {summary.agent}" for letter, summary in zip(ascii_uppercase, summaries, strict=False))
    axis = [f"      +{'-' * _CHART_WIDTH}", f"       0{most:>{_CHART_WIDTH - 1}.0f}  {t('Tokens a task')}"]
    return [t("Accuracy"), *reversed(plot), *axis, f"       {legend}"]
