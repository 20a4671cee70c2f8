"""Events as lines for a person to read. Used for a live run and for a stored one."""

import difflib
import json
import re

from rich.text import Text

from agent.core.response import Tally
from llm.llm_response import calls_of
from llm.messages import reasoning_of, text_of
from llm.repair import split_thinking
from memory.views import decision_text
from runtime import events
from runtime.citations import by_number, place_of
from runtime.events import Event
from runtime.i18n import t
from runtime.terminal import styled
from runtime.text import one_line

_BRIEF = 300  # characters of a tool result, unless verbose


class Narrator:
    def __init__(self, *, verbose: bool) -> None:
        self._verbose = verbose
        self._phases: dict[str, str] = {}
        self._structured: set[str] = set()
        self._running_tools: dict[str, str] = {}
        self._parallel = False

    def lines(self, event: Event) -> list[Text]:
        match event:
            case events.PhaseStart():
                self._phases[event.place] = event.name
                return [_labelled(phase_title(event), event.detail, "bold blue")]
            case events.ModelRequest() if event.schema:
                self._structured.add(event.place)
            case events.WireReply() if self._verbose:
                return self._model_call(event)
            case events.ModelReply() if event.place not in self._structured:
                return self._reply(event)
            case events.ToolRequest():
                self._parallel = bool(self._running_tools)
                self._running_tools[event.place] = call = f"{event.name}({_arguments(event.arguments)})"
                return [_labelled(t("Action"), self._brief(call), "yellow")]
            case events.ToolResult():
                call = self._running_tools.pop(event.place, "")
                text = f"{one_line(call, 60)} -> " * self._parallel + self._brief(event.result)
                return [_labelled(t("Observation"), text, "red" if event.is_error else "green")]
            case events.Repair():
                return [_labelled(t("Repair"), t(event.text, **event.values), "magenta")]
            case events.Notice():
                return [_labelled(t("Notice"), t(event.text, **event.values), "yellow")]
            case events.Retrieved() if event.query:
                return [_labelled(t("Retrieved"), "\n".join(map(_source_line, event.items)), "blue")]
            case events.Recalled():
                return [_labelled(t("Recalled"), "\n".join(self._brief(item["text"]) for item in event.items), "blue")]
            case events.MemoryDecision():
                return [_labelled(t("Memory"), decision_text(event), "blue")]
            case events.PlanMade():
                return [styled(f"  {number}. {step}") for number, step in enumerate(event.steps, 1)]
            case events.Reviewed():
                verdict, style = (t("Approved"), "green") if event.approved else (t("Needs work"), "red")
                return [_labelled(verdict, event.critique, style)]
            case events.Revised():
                return diff_lines(event.before, event.after) or [styled(t("The revision changed nothing."), "dim")]
        return []

    def _reply(self, event: events.ModelReply) -> list[Text]:
        text = text_of(event.message).strip()
        if calls_of(event.message):
            thought = text or self._brief(reasoning_of(event.message))
            return [_labelled(t("Thought"), re.sub(r"(?i)^thought:\s*", "", thought), "cyan")] if thought else []
        # The last reply is the answer, and a revision is shown as a diff.
        if self._phases.get(event.place.rpartition("/")[0]) in ("step", "draft"):
            return [_labelled(t("Result"), text, "bold")]
        return []

    def _model_call(self, event: events.WireReply) -> list[Text]:
        usage = t("{input} tokens in, {output} out", input=event.input_tokens, output=event.output_tokens)
        reasoning = reasoning_of(event.message) or split_thinking(text_of(event.message))[0]
        return [
            _labelled(t("Model call"), usage, "dim"),
            *[_labelled(t("Reasoning"), reasoning, "dim")] * bool(reasoning),
        ]

    def _brief(self, text: str) -> str:
        return text if self._verbose else one_line(text, _BRIEF)


def _labelled(label: str, text: str, style: str) -> Text:
    return Text.assemble(styled(f"{label}: " if text else label, style), styled(text.replace("\n", "\n  ")))


def _arguments(arguments: events.Json) -> str:
    return ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())


def phase_title(event: events.PhaseStart) -> str:
    number = re.sub(r".*\D", "", event.place)
    titles = {
        "plan": t("Plan"),
        "step": t("Step {number}", number=number),
        "synthesis": t("Synthesis"),
        "draft": t("Draft"),
        "review": t("Review {number}", number=number),
        "revision": t("Revision {number}", number=number),
    }
    return titles.get(event.name, event.name)


def diff_lines(before: str, after: str) -> list[Text]:
    changes = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=1))[2:]
    styles = {"+": "green", "-": "red"}
    return [styled(f"  {line[0]} {line[1:]}", styles.get(line[0], "dim")) for line in changes if line[0] != "@"]


def _source_line(passage: events.Json) -> str:
    return f"[{passage['number']}] {place_of(passage)}"


def source_lines(tally: Tally) -> list[str]:
    """What the answer cites. If it cites nothing, what it was shown, so that the user can still check it."""
    if cited := tally.response.citations:
        return [t("Sources:"), *map(_source_line, cited)]
    shown = by_number(found for found in tally.retrievals if found.query).values()
    return (
        [t("The answer cites nothing. It was shown:"), *map(_source_line, shown)] if shown and tally.response.ok else []
    )


def totals(tally: Tally) -> str:
    response, about = tally.response, "~" * tally.tokens_estimated
    return t(
        "steps {steps} | tool calls {tools} | {seconds} s (model {model_seconds} s) | "
        "tokens {input} in ({cached} cached), {output} out | run {id}",
        steps=response.model_calls,
        tools=len(response.tool_calls),
        seconds=f"{response.seconds:.1f}",
        model_seconds=f"{tally.model_seconds:.1f}",
        input=f"{about}{response.usage.input_tokens}",
        cached=response.usage.cached_tokens,
        output=f"{about}{response.usage.output_tokens}",
        id=response.run_id,
    )
