"""The live trace: finished lines scroll by, and below them the reply that is still streaming."""

from rich.console import Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner

from agent.core.response import Tally
from console.styles import as_text
from lab.report.narration import Narrator
from runtime import events
from runtime.events import Event
from runtime.i18n import t
from runtime.terminal import screen

_PREVIEW_LINES = 8


class Trace:
    """A listener. Streamed text is only a preview, since a retry may take it back."""

    def __init__(self, *, verbose: bool = False) -> None:
        self.tally = Tally()
        self._narrator, self._console = Narrator(verbose=verbose), screen.console()
        self._streamed = ""
        self._live: Live | None = None

    def __call__(self, event: Event) -> None:
        self.tally(event)
        match event:
            case events.Delta():
                self._streamed = (self._streamed + event.text)[-4000:]
            case events.Discard():
                self._streamed = ""
            case events.WireRequest():
                self._start_preview()
            case events.ModelReply() | events.Failure() | events.RunEnd():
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
        self._streamed = ""
        if self._console.is_terminal and not self._live:
            self._spinner = Spinner("line", screen.styled(t("thinking"), "dim"))
            self._live = Live(console=self._console, get_renderable=self._preview, transient=True, refresh_per_second=8)
            self._live.start()

    def _preview(self) -> RenderableType:
        lines = screen.styled(self._streamed, "dim").wrap(self._console, self._console.width)
        return Group(*[line for line in lines if line][-_PREVIEW_LINES:], self._spinner)
