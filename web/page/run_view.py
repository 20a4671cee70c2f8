"""A run as the page shows it: the answer, and beside it the trace."""

import time
from dataclasses import replace
from pathlib import PurePath

from agent.core.response import Tally
from lab.report.ending import totals
from lab.report.lines import Line
from lab.report.narration import Narrator
from runtime.events import Event, Json, Retrieved
from runtime.text.citations import by_number, place_of
from web.page.markdown import to_html
from web.page.rendering import html
from web.relay import AnswerText, Send

_DRAFT_SECONDS = 0.15
_LONGEST_DRAFT = 20_000  # past this, the rest stays plain text until the end


class RunView:
    """A listener, for a live run or a stored one. The files of an `isolated` run are gone, so they get no links."""

    def __init__(self, *, isolated: bool = False) -> None:
        self.tally, self.lines, self._isolated = Tally(), list[Line](), isolated
        self._narrator = Narrator(verbose=False)

    def __call__(self, event: Event) -> None:
        self.tally(event)
        if isinstance(event, Retrieved):
            event = replace(event, items=list(map(_by_name, event.items)))
        self.lines += self._narrator.lines(event)

    def html(self) -> str:
        response = self.tally.response
        found = by_number(one for one in self.tally.retrievals if one.query)
        return html(
            "run",
            response=response,
            answer=to_html(response.answer, [cited["number"] for cited in response.citations]),
            passages=[one | {"place": place_of(_by_name(one))} for one in response.citations or found.values()],
            lines=self.lines,
            totals=totals(self.tally),
            isolated=self._isolated,
        )


def _by_name(passage: Json) -> Json:
    """The folder is the server's, and means little in a browser."""
    return passage | {"source": PurePath(passage["source"]).name}


class LiveRunView(RunView):
    """Sends `trace` lines and the answer so far: `text` to add, and at the end of a line all of it as a `draft`."""

    def __init__(self, send: Send, agent: str, *, isolated: bool = False) -> None:
        super().__init__(isolated=isolated)
        self._send, self._agent = send, agent
        self._text, self._drafted = AnswerText(self._on_text), 0.0

    def __call__(self, event: Event) -> None:
        known = len(self.lines)
        super().__call__(event)
        self._text(event)
        if new := self.lines[known:]:
            self._send("trace", agent=self._agent, html=html("trace", lines=new))

    def finish(self) -> None:
        self._send("finished", agent=self._agent, html=self.html())

    def _on_text(self, kind: str, /, **fields: object) -> None:
        shown, text = self._text.shown, str(fields.get("text", ""))
        due = time.monotonic() - self._drafted > _DRAFT_SECONDS and len(shown) < _LONGEST_DRAFT
        if kind == "discard" or (kind == "text" and "\n" in text and due):
            self._drafted = time.monotonic() if shown else 0
            lines, _, rest = shown.rpartition("\n")
            self._send("draft", agent=self._agent, html=to_html(lines), text=rest)
        else:
            self._send(kind, agent=self._agent, text=text)
