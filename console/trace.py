"""The live trace: finished lines scroll by, and below them the reply that is still streaming."""

import math
import re
import time

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from agent.core.response import Tally
from lab.report.lines import Line, Tone
from lab.report.narration import Narrator
from runtime import events
from runtime.events import Event
from runtime.i18n import t
from runtime.terminal import screen

_PREVIEW_LINES = 8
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
    "program": "yellow",
    "drawing": "yellow",
}


def as_text(line: Line) -> Text:
    text = (f"\n{line.text}" if line.tone == "program" else line.text).replace("\n", "\n  ")
    if not line.label:
        return screen.styled(f"  {text}", _STYLES[line.tone])
    label = screen.styled(f"{line.label}: " if text else line.label, _STYLES[line.tone] or "bold")
    return Text.assemble(label, screen.styled(text))


class Trace:
    """A listener. Streamed text is only a preview, since a retry may take it back."""

    def __init__(self, *, verbose: bool = False) -> None:
        self.tally = Tally()
        self._narrator, self._console = Narrator(verbose=verbose), screen.console()
        self._streamed: dict[str, str] = {}  # by place, since several model calls may be going at once
        self._live: Live | None = None
        self._waits_until = 0.0

    def __call__(self, event: Event) -> None:
        self.tally(event)
        match event:
            case events.Delta():
                self._streamed[event.place] = (self._streamed.get(event.place, "") + event.text)[-4000:]
            case events.Discard():
                self._streamed[event.place] = ""
            case events.Waiting():
                self._waits_until = time.monotonic() + event.values["seconds"]
            case events.WireRequest():
                self._streamed[event.place] = ""
                self._start_preview()
            case events.ModelReply() | events.Failure():
                self._streamed.pop(event.place, None)
                if not self._streamed:
                    self.close()
            case events.RunEnd():
                self.close()
        for line in self._narrator.lines(event):
            if self._console.is_terminal:
                self._console.print(as_text(line))
            else:  # there is nothing to wrap or colour, and that is most of the cost
                print(as_text(line).plain, file=self._console.file, flush=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()
        self._live = None

    def _start_preview(self) -> None:
        if self._console.is_terminal and not self._live:
            self._spinner = Spinner("line", screen.styled(t("thinking"), "dim"))
            self._live = Live(console=self._console, get_renderable=self._preview, transient=True, refresh_per_second=8)
            self._live.start()

    def _preview(self) -> RenderableType:
        streams = [(self._narrator.whose(place), text) for place, text in list(self._streamed.items()) if text]
        shown = []
        for whose, text in streams[:_PREVIEW_LINES]:
            label = f"[{whose}] " if whose else ""
            lines = screen.styled(text, "dim").wrap(self._console, max(10, self._console.width - cell_len(label)))
            last = [line for line in lines if line][-max(1, _PREVIEW_LINES // len(streams)) :]
            shown += [screen.styled(label, "dim") + line for line in last]
        if (seconds := math.ceil(self._waits_until - time.monotonic())) > 0:
            return Group(*shown, screen.styled(t("waiting {seconds} s (Ctrl-C stops)", seconds=seconds), "dim"))
        return Group(*shown, self._spinner)


class Warnings(screen.NoticesOnce):
    """Only what was noticed inside a model or tool call, such as a cut prompt. The table tells the rest."""

    def __call__(self, event: object) -> None:
        if (
            isinstance(event, events.Notice)
            and type(event) is not events.Repair
            and re.search(r"(model|tool)\d+$", event.place)
        ):
            super().__call__(event)
