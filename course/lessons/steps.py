"""A lesson's run, cut into the steps in which the page plays it."""

from dataclasses import dataclass

from lab.report.lines import Line
from lab.report.narration import Narrator
from lab.report.pictures import Pictures
from runtime.record.run_file import Recording


@dataclass
class Step:
    lines: list[Line]
    pictures: Pictures  # as they are after it


def steps_of(recording: Recording) -> list[Step]:
    """A step ends with each event that says something, unless that is only a heading. The answer comes after them."""
    narrator, steps, lines = Narrator(verbose=False), list[Step](), list[Line]()
    for count, event in enumerate(recording.events, 1):
        lines += narrator.lines(event)
        if any(line.tone != "heading" for line in lines):
            steps.append(Step(lines, Pictures(recording.events[:count])))
            lines = []
    return steps
