"""The events that are drawn in characters: a revision as a diff, a vote as bars, and a search as a tree."""

import difflib
from collections.abc import Iterator

from lab.report.lines import Line, Tone
from runtime.events import Json, Searched, Tallied
from runtime.i18n import t
from runtime.text.strings import one_line

_TONES: dict[str, Tone] = {"solved": "good", "sure": "good", "maybe": "plain"}


def diff_lines(before: str, after: str) -> list[Line]:
    changes = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=1))[2:]
    tones: dict[str, Tone] = {"+": "good", "-": "bad"}
    return [Line("", f"{line[0]} {line[1:]}", tones.get(line[0], "quiet")) for line in changes if line[0] != "@"]


def tally_lines(tally: Tallied) -> list[Line]:
    counts = [len(vote["samples"]) for vote in tally.votes]
    bars = [
        f"{'#' * count:<{counts[0]}} {count}  {one_line(vote['answer'], 80)}"
        for count, vote in zip(counts, tally.votes, strict=True)
    ]
    lines = [
        Line(t("Tally"), t("{count} samples", count=tally.taken), "heading"),
        *(Line("", bar, "drawing") for bar in bars),
    ]
    if lost := tally.taken - sum(counts):
        lines.append(Line("", t("Samples in which no answer was found: {count}", count=lost), "quiet"))
    if tally.taken < tally.allowed:
        lines.append(Line("", t("The lead is safe, so the vote stops before {count}.", count=tally.allowed), "quiet"))
    elif len(counts) > 1 and counts[0] == counts[1]:
        lines.append(Line("", t("It is a tie, so the earlier answer wins."), "quiet"))
    return lines


def thought_lines(thoughts: list[Json]) -> list[Line]:
    """A refused step is only counted, since a model may propose many."""
    allowed = [one for one in thoughts if one["verdict"] != "refused"]
    lines = [Line("", _thought(one), _TONES.get(one["verdict"], "quiet")) for one in allowed]
    if refused := len(thoughts) - len(allowed):
        lines.append(Line("", t("Steps that the checker refused: {count}", count=refused), "quiet"))
    return lines or [Line("", t("No new step was proposed."), "quiet")]


def tree_lines(search: Searched) -> list[Line]:
    """The thoughts that were followed. The others have been listed already, and are only counted."""

    def branches(thought: Json, indent: str, solution: list[str]) -> Iterator[str]:
        shown = [one for one in thought["children"] if one["children"] or [one["text"]] == solution[:1]]
        others = len(thought["children"]) - len(shown)
        for child in shown:
            is_last, leads_there = child is shown[-1] and not others, [child["text"]] == solution[:1]
            yield f"{indent}{'`-' if is_last else '|-'} {'* ' * leads_there}{_thought(child)}"
            yield from branches(child, indent + ("   " if is_last else "|  "), solution[1:] if leads_there else [])
        if others:
            yield f"{indent}`- " + t("({count} not followed)", count=others)

    key = t("* marks the way to the solution") if search.solution else t("no solution")
    return [
        Line(t("The search"), key, "heading"),
        Line("", "\n".join(branches(search.tree, "", search.solution)), "drawing"),
    ]


def _thought(thought: Json) -> str:
    return f"{one_line(thought['text'], 200)}  {verdict_in_words(thought['verdict'])}".strip()


def verdict_in_words(verdict: str) -> str:
    words = {
        "solved": t("solved"),
        "sure": t("sure"),
        "maybe": t("maybe"),
        "impossible": t("impossible"),
        "refused": t("refused"),
    }
    return words.get(verdict, "")
