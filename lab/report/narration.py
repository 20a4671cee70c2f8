"""Events as lines for a person to read. The live trace, `runs show` and the exported page all use these."""

import difflib
import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

from agent.core.response import Tally
from database.terms import terms
from llm.llm_response import calls_of
from llm.messages import reasoning_of, text_of
from llm.repairs.repair import split_thinking
from memory.views import decision_text
from runtime import events
from runtime.events import Event, Json
from runtime.i18n import t
from runtime.text.citations import by_number, place_of
from runtime.text.strings import money, one_line

_BRIEF = 300  # characters of a tool result, unless verbose

Tone = Literal["plain", "quiet", "heading", "thought", "action", "good", "bad", "repair", "notice", "source"]
_ABOUT_DOCUMENTS = re.compile(
    r"\b(my|our) (documents|docs|files|notes)\b|knowledge base|(我的|根[据據])(文档|文件)|知[识識][库庫]", re.I
)


@dataclass(frozen=True)
class Line:
    label: str
    text: str
    tone: Tone = "plain"


class Narrator:
    def __init__(self, *, verbose: bool) -> None:
        self._verbose = verbose
        self._phases: dict[str, str] = {}
        self._structured: set[str] = set()
        self._running_tools: dict[str, str] = {}
        self._parallel = False
        self._open: dict[str, str] = {}  # the titles of the phases that have not ended, by place
        self._side_by_side: dict[str, str] = {}  # of those that have run at the same time as another

    def lines(self, event: Event) -> list[Line]:
        """The lines of phases that run at the same time are mixed, so each says which phase it is from."""
        lines, whose = self._lines(event), self.whose(event.place)
        if isinstance(event, events.PhaseStart):
            self._open[event.place] = phase_title(event)
            parent = event.place.rpartition("/")[0]
            siblings = {place: title for place, title in self._open.items() if place.rpartition("/")[0] == parent}
            self._side_by_side |= siblings if len(siblings) > 1 else {}
        elif isinstance(event, events.PhaseEnd):
            self._open.pop(event.place, None)
        return [replace(line, label=f"[{whose}] {line.label}".strip()) for line in lines] if whose else lines

    def whose(self, place: str) -> str:
        """The phases around `place` that run beside others. Usually there are none."""
        around = accumulate(place.split("/"), "{}/{}".format)
        return " > ".join(self._side_by_side[phase] for phase in around if phase in self._side_by_side)

    def _lines(self, event: Event) -> list[Line]:
        match event:
            case events.PhaseStart():
                self._phases[event.place] = event.name
                return [Line(phase_title(event), event.detail, "heading")]
            case events.ModelRequest() if event.schema:
                self._structured.add(event.place)
            case events.WireReply() if self._verbose:
                reasoning = reasoning_of(event.message) or split_thinking(text_of(event.message))[0]
                usage = t("{input} tokens in, {output} out", input=event.input_tokens, output=event.output_tokens)
                return [
                    Line(t("Model call"), usage, "quiet"),
                    *[Line(t("Reasoning"), reasoning, "quiet")] * bool(reasoning),
                ]
            case events.ModelReply() if event.place not in self._structured:
                return self._reply(event)
            case events.ToolRequest():
                self._parallel = bool(self._running_tools)
                self._running_tools[event.place] = call = call_text(event.name, event.arguments)
                return [Line(t("Action"), self._brief(call), "action")]
            case events.ToolResult():
                call = self._running_tools.pop(event.place, "")
                text = f"{one_line(call, 60)} -> " * self._parallel + self._brief(event.result)
                return [Line(t("Observation"), text, "bad" if event.is_error else "good")]
            case events.Recalled():
                return [Line(t("Recalled"), "\n".join(self._brief(item["text"]) for item in event.items), "source")]
        return _remarks(event)

    def _reply(self, event: events.ModelReply) -> list[Line]:
        text = text_of(event.message).strip()
        if calls_of(event.message):
            thought = text or self._brief(reasoning_of(event.message))
            return [Line(t("Thought"), re.sub(r"(?i)^thought:\s*", "", thought), "thought")] if thought else []
        # The last reply is the answer, a review is shown as a verdict, and a revision as a diff.
        phase = self._phases.get(event.place.rpartition("/")[0])
        return [] if phase in (None, "synthesis", "review", "revision", "member") else [Line(t("Result"), text)]

    def _brief(self, text: str) -> str:
        return text if self._verbose else one_line(text, _BRIEF)


def _remarks(event: Event) -> list[Line]:
    """The events that read the same wherever they occur."""
    match event:
        case events.Repair():
            return [Line(t("Repair"), t(event.text, **event.values), "repair")]
        case events.Notice():
            return [Line(t("Notice"), t(event.text, **event.values), "notice")]
        case events.Edited():
            parts = {
                "system": t("system prompt"),
                "arguments": t("arguments"),
                "result": t("result"),
                "reply": t("reply"),
            }
            shown = event.value if isinstance(event.value, str) else json.dumps(event.value, ensure_ascii=False)
            return [Line(t("Edited by the user"), f"{parts[event.part]}: {one_line(shown, _BRIEF)}", "repair")]
        case events.Retrieved() if event.query:
            return [Line(t("Retrieved"), "\n".join(map(_source_line, event.items)), "source")]
        case events.MemoryDecision():
            return [Line(t("Memory"), decision_text(event), "source")]
        case events.PlanMade():
            steps = [Line("", f"{number}. {step}") for number, step in enumerate(event.steps, 1)]
            return steps or [Line("", t("No tool is needed."), "quiet")]
        case events.Rewritten():
            return [Line(t("Question"), event.question)]
        case events.HandedOff():
            return [Line(t("Hand-off"), f"{event.giver} -> {event.taker}", "good")]
        case events.Blocked():
            return [Line(t("Blocked"), f"{event.tool}: {one_line(event.reason, _BRIEF)}", "bad")]
        case events.Reviewed():
            verdict = t("Approved") if event.approved else t("Needs work")
            return [Line(verdict, event.critique, "good" if event.approved else "bad")]
        case events.Revised():
            return diff_lines(event.before, event.after) or [Line("", t("The revision changed nothing."), "quiet")]
    return []


def call_text(name: str, arguments: Json) -> str:
    return f"{name}({', '.join(f'{key}={json.dumps(value, ensure_ascii=False)}' for key, value in arguments.items())})"


def message_line(message: Json) -> Line:
    """One chat message, with its tool calls as they were sent."""
    calls = [f"{call['function']['name']} {call['function']['arguments']}" for call in message.get("tool_calls") or ()]
    text = "\n".join(filter(None, [text_of(message), *(f"-> {call}" for call in calls)]))
    return Line(str(message.get("role")), text, "thought" if message.get("role") == "assistant" else "source")


def phase_title(event: events.PhaseStart) -> str:
    number = re.sub(r".*\D", "", event.place)
    titles = {
        "plan": t("Plan"),
        "step": t("Step {number}", number=number),
        "synthesis": t("Synthesis"),
        "rewrite": t("Rewrite"),
        "execution": t("Tool calls, in parallel"),
        "member": t("Agent"),
        "draft": t("Draft"),
        "review": t("Review {number}", number=number),
        "revision": t("Revision {number}", number=number),
    }
    return titles.get(event.name, f"{event.name} {number}")


def diff_lines(before: str, after: str) -> list[Line]:
    changes = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=1))[2:]
    tones: dict[str, Tone] = {"+": "good", "-": "bad"}
    return [Line("", f"{line[0]} {line[1:]}", tones.get(line[0], "quiet")) for line in changes if line[0] != "@"]


def _source_line(passage: Json) -> str:
    return f"[{passage['number']}] {place_of(passage)}"


def source_lines(tally: Tally) -> list[str]:
    """What goes under an answer: its sources, and the files that were made."""
    files = tally.response.files
    return [*_citation_lines(tally), *[t("Files: {names}", names=", ".join(files))] * bool(files)]


def _citation_lines(tally: Tally) -> list[str]:
    """What the answer cites. If it cites nothing, where it probably came from, so that the user can still check it."""
    if cited := tally.response.citations:
        return [t("Sources:"), *map(_source_line, cited)]
    shown = by_number(found for found in tally.retrievals if found.query).values()
    if tally.response.ok and _skipped_the_documents(tally):
        return [t("The model did not search your documents, so this is not from them. Try `playground rag search`.")]
    if not shown or not tally.response.ok:
        return []
    answer_terms = set(terms(tally.response.answer))
    shared = [answer_terms.intersection(terms(passage["text"])) for passage in shown]
    spread = Counter(term for words in shared for term in words)  # a word that every passage has tells nothing
    _, closest = max(zip(shared, shown, strict=True), key=lambda pair: sum(1 / spread[term] for term in pair[0]))
    if not spread:
        return [t("The answer cites nothing, and shares no word with the passages that were found.")]
    return [t("The answer cites nothing. By its words, the closest passage is:"), _source_line(closest)]


def _skipped_the_documents(tally: Tally) -> bool:
    """A small model may write "according to your documents" and then make the rest up."""
    looked = tally.retrievals or tally.response.tool_calls
    return "rag_query" in tally.offered and not looked and bool(_ABOUT_DOCUMENTS.search(tally.task))


def totals(tally: Tally) -> str:
    response, about = tally.response, "~" * tally.tokens_estimated
    parts = [t("steps {steps}", steps=response.model_calls)]
    if response.requests > response.model_calls:
        parts.append(t("requests {count}", count=response.requests))
    parts.append(
        t(
            "tool calls {tools} | {seconds} s (model {model_seconds} s) | "
            "tokens {input} in ({cached} cached), {output} out",
            tools=len(response.tool_calls),
            seconds=f"{response.seconds:.1f}",
            model_seconds=f"{tally.model_seconds:.1f}",
            input=f"{about}{response.usage.input_tokens}",
            cached=response.usage.cached_tokens,
            output=f"{about}{response.usage.output_tokens}",
        )
    )
    if response.cost is not None:
        parts.append(t("cost {amount}", amount=about + money(response.cost)))
    return " | ".join([*parts, t("run {id}", id=response.run_id)])
