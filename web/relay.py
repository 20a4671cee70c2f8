"""A run's events, told in the API's words."""

import re
from typing import Protocol

from lab.report.narration import Narrator
from llm.llm_response import calls_of
from runtime import events
from runtime.events import Event


class Send(Protocol):
    def __call__(self, kind: str, /, **fields: object) -> None: ...


class AnswerText:
    """A listener. The `text` that it has sent since its last `discard` adds up to the answer.

    Nobody knows that a reply is the answer until it ends, so each is streamed, and taken back if it was not.
    """

    def __init__(self, send: Send) -> None:
        self._send = send
        self._structured: set[str] = set()
        self._place = self.shown = ""

    def __call__(self, event: Event) -> None:
        if re.search(r"(tool|review)\d+/", event.place):  # these end up in a tool's result, or in a verdict
            return
        match event:
            case events.ModelRequest() if event.schema:
                self._structured.add(event.place)
            case events.Delta(kind="thinking"):
                self._send("thinking", text=event.text)
            case events.Delta() if event.place not in self._structured:
                if event.place != self._place:
                    self._discard()
                self._place = event.place
                self._add(event.text)
            case events.Discard() if event.place == self._place:
                self._discard()
            case events.ModelReply() if calls_of(event.message) and event.place == self._place:
                if thought := self._discard():
                    self._send("thinking", text=thought)
            case events.RunEnd():
                answer = "" if event.error else event.answer
                if not answer.startswith(self.shown):
                    self._discard()
                self._add(answer[len(self.shown) :])

    def _add(self, text: str) -> None:
        if not self.shown:
            text = text.lstrip()
        if text:
            self.shown += text
            self._send("text", text=text)

    def _discard(self) -> str:
        taken_back, self.shown = self.shown, ""
        if taken_back:
            self._send("discard")
        return taken_back


class Relay:
    """A listener. What has no event of its own is a `system` event, worded as the terminal words it."""

    def __init__(self, send: Send, session: str) -> None:
        self._send, self._session = send, session
        self._text, self._narrator = AnswerText(send), Narrator(verbose=False)
        self._tools: dict[str, str] = {}

    def __call__(self, event: Event) -> None:
        self._text(event)
        match event:
            case events.RunStart():
                self._send("init", session_id=self._session, run_id=event.run_id, agent=event.agent)
            case events.ToolRequest():
                self._tools[event.place] = event.name
                self._send("tool_use", id=event.place, name=event.name, arguments=event.arguments)
            case events.ToolResult():
                name = self._tools.pop(event.place)
                self._send("tool_result", id=event.place, name=name, result=event.result, is_error=event.is_error)
            case events.Blocked():
                self._send("blocked", tool=event.tool, reason=event.reason)
            case _:
                for line in self._narrator.lines(event):
                    if line.tone != "thought":
                        self._send("system", label=line.label, text=line.text)
