"""What to show of a reply while it streams: its words, without <think> tags or the labels of prompted tools."""

from llm.prompting.prompted_tools import partial_words
from llm.repairs.repair import split_thinking
from runtime.context import RunContext
from runtime.events import Delta, Discard

_OPENING_TAG = "<think>"


class LiveText:
    """Emits deltas whose text adds up to the final reply's, taking back any that turn out not to."""

    def __init__(self, ctx: RunContext, *, labelled: bool) -> None:
        self._ctx, self._labelled = ctx, labelled
        self._raw = self.shown = self._thinking_shown = ""

    def add(self, text: str, reasoning: str) -> None:
        if reasoning:
            self._ctx.emit(Delta(text=reasoning, kind="thinking"))
        self._raw += text
        if not text or _OPENING_TAG.startswith(self._raw.lstrip()):
            return
        thinking, visible = split_thinking(self._raw)
        self.settle(partial_words(visible) if self._labelled else visible)
        thinking = thinking.rpartition("<")[0] if "<" in thinking[-len("</think") :] else thinking
        if len(thinking) > len(self._thinking_shown):
            self._ctx.emit(Delta(text=thinking[len(self._thinking_shown) :], kind="thinking"))
            self._thinking_shown = thinking

    def settle(self, text: str) -> None:
        if not text.startswith(self.shown):
            self.discard()
        if text != self.shown:
            self._ctx.emit(Delta(text=text[len(self.shown) :]))
            self.shown = text

    def discard(self) -> None:
        if self.shown:
            self._ctx.emit(Discard())
        self.shown = ""
