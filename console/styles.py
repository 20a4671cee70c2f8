"""The colours of the trace."""

from rich.text import Text

from lab.report.lines import Line, Tone
from runtime.terminal.screen import styled

_STYLES: dict[Tone, str] = {
    "plain": "",
    "quiet": "dim",
    "heading": "bold blue",
    "thought": "cyan",
    "action": "yellow",
    "good": "green",
    "bad": "red",
    "repair": "magenta",
    "notice": "yellow",
    "source": "blue",
    "code": "yellow",
}


def as_text(line: Line) -> Text:
    text = (f"\n{line.text}" if line.tone == "code" and line.label else line.text).replace("\n", "\n  ")
    if not line.label:
        return styled(f"  {text}", _STYLES[line.tone])
    return Text.assemble(styled(f"{line.label}: " if text else line.label, _STYLES[line.tone] or "bold"), styled(text))
