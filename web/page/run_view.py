"""A run as the page shows it: the answer, and beside it the trace."""

import time
from dataclasses import replace
from pathlib import Path, PurePath

from markupsafe import Markup

from agent.core.response import AgentResponse, Tally
from lab.report.ending import totals
from lab.report.lines import Line
from lab.report.markup.markdown import to_html
from lab.report.narration import Narrator
from lab.report.pictures import Pictures
from runtime.errors import UsageError
from runtime.events import Approval, Event, Failure, Json, Notice, Retrieved, RunEnd, RunStart
from runtime.record.run_file import read_run
from runtime.text.citations import by_number, place_of
from web.page.rendering import html
from web.relay import AnswerText, Send
from web.replies import without_commands

_DRAFT_SECONDS = 0.15
_LONGEST_DRAFT = 20_000  # past this, the rest stays plain text until the end


class RunView:
    """A listener, for a live run or a stored one."""

    def __init__(self, name: str = "") -> None:
        self.tally, self.lines, self.pictures = Tally(), list[Line](), Pictures()
        self._name, self._isolated, self._has_ended = name, False, False
        self._narrator = Narrator(verbose=False)

    @staticmethod
    def stored(path: Path | None, name: str = "") -> "RunView | None":
        """None if the run has been deleted or damaged."""
        view = RunView(name)
        try:
            for event in read_run(path).events if path else ():
                view(event)
        except (UsageError, OSError):
            return None
        return view if path else None

    def __call__(self, event: Event) -> None:
        self.tally(event)
        self.pictures(event)
        self._has_ended |= isinstance(event, RunEnd)
        self._isolated |= isinstance(event, RunStart) and event.isolated
        if isinstance(event, Retrieved):
            event = replace(event, items=list(map(by_name, event.items)))
        self.lines += lines_for_a_browser(self._narrator, event)

    def html(self) -> Markup:
        response = self.tally.response
        found = by_number(one for one in self.tally.retrievals if one.query)
        return html(
            "run",
            name=self._name or response.agent,
            response=response,
            was_stopped=not self._has_ended or response.stop_reason == "interrupted",
            error=without_commands(response.error or ""),
            answer=to_html(answer_for_a_browser(response), [cited["number"] for cited in response.citations]),
            passages=[one | {"place": place_of(by_name(one))} for one in response.citations or found.values()],
            lines=self.lines,
            pictures=self.pictures,
            totals=totals(self.tally),
            isolated=self._isolated,
            task=self.tally.task,
        )


def lines_for_a_browser(narrator: Narrator, event: Event) -> list[Line]:
    is_ours = isinstance(event, Notice | Approval | Failure)  # and not the words of a model or a tool
    return [replace(one, text=without_commands(one.text)) if is_ours else one for one in narrator.lines(event)]


def answer_for_a_browser(response: AgentResponse) -> str:
    """A search that finds nothing answers in the playground's words."""
    return without_commands(response.answer) if response.agent == "tree" and not response.ok else response.answer


def by_name(passage: Json) -> Json:
    """The folder is the server's, and means little in a browser."""
    return passage | {"source": PurePath(passage["source"]).name}


class LiveRunView(RunView):
    """Sends `trace` lines and the answer so far: `text` to add, and at the end of a line all of it as a `draft`."""

    def __init__(self, send: Send, name: str) -> None:
        super().__init__(name)
        self._send = send
        self._text, self._drafted, self._has_begun = AnswerText(self._on_text), 0.0, False
        send("run", name=name)

    def __call__(self, event: Event) -> None:
        known, drawn = len(self.lines), self.pictures.changes
        super().__call__(event)
        self._text(event)
        self._has_begun |= isinstance(event, RunStart)
        if new := self.lines[known:]:
            self._send("trace", name=self._name, html=html("trace", lines=new))
        if self.pictures.changes != drawn:
            self._send("pictures", name=self._name, html=html("live_pictures", pictures=self.pictures))

    def close(self) -> None:
        if self._has_begun:
            self._send("finished", name=self._name, html=self.html())

    def _on_text(self, kind: str, /, **fields: object) -> None:
        shown, text = self._text.shown, str(fields.get("text", ""))
        due = time.monotonic() - self._drafted > _DRAFT_SECONDS and len(shown) < _LONGEST_DRAFT
        if kind == "discard" or (kind == "text" and "\n" in text and due):
            self._drafted = time.monotonic() if shown else 0
            lines, _, rest = shown.rpartition("\n")
            self._send("draft", name=self._name, html=to_html(lines), text=rest)
        else:
            self._send(kind, name=self._name, text=text)
