"""Events as lines for a person to read. The live trace, `runs show` and the exported page all use these."""

import json
import re
from dataclasses import replace
from itertools import accumulate

from agent.answers.code import split_program
from lab.report.drawings import diff_lines, tally_lines, thought_lines, tree_lines
from lab.report.lines import Line, source_line
from llm.llm_response import calls_of
from llm.messages import reasoning_of, text_of
from llm.repairs.repair import split_thinking
from memory.views import decision_text
from runtime import events
from runtime.events import Event, Json
from runtime.i18n import t
from runtime.text.strings import one_line

_BRIEF = 300  # characters of a tool result, unless verbose
# The last reply is the answer, a review is shown as a verdict, a revision as a diff, and proposals as a tree.
_SHOWN_ANOTHER_WAY = (None, "synthesis", "review", "revision", "member", "expansion", "summary")


class Narrator:
    def __init__(self, *, verbose: bool) -> None:
        self._verbose = verbose
        self._phases: dict[str, str] = {}
        self._requests: dict[str, events.ModelRequest] = {}  # that await their reply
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
        hides_tests = self._phase_of(event) == "testing" and not self._verbose
        match event:
            case events.PhaseStart():
                self._phases[event.place] = event.name
                return [Line(phase_title(event), event.detail, "heading")]
            case events.ModelRequest():
                self._requests[event.place] = event
            case events.WireReply() if self._verbose:
                reasoning = reasoning_of(event.message) or split_thinking(text_of(event.message))[0]
                usage = t("{input} tokens in, {output} out", input=event.input_tokens, output=event.output_tokens)
                return [
                    Line(t("Model call"), usage, "quiet"),
                    *[Line(t("Reasoning"), reasoning, "quiet")] * bool(reasoning),
                ]
            case events.ModelReply():
                request = self._requests.pop(event.place, None)
                return [] if request and request.schema else self._reply(event, request.role if request else "")
            case events.ToolRequest(name="python") | events.ToolResult() if hides_tests:
                return []
            case events.ToolRequest(name="python", arguments={"code": str(program)}):
                return [Line(t("Program"), program, "program")]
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

    def _reply(self, event: events.ModelReply, role: str) -> list[Line]:
        text = text_of(event.message).strip()
        if calls_of(event.message):
            thought = text or self._brief(reasoning_of(event.message))
            return [Line(t("Thought"), re.sub(r"(?i)^thought:\s*", "", thought), "thought")] if thought else []
        if role == "code_agent" and (split := split_program(text))[1]:
            return [Line(t("Thought"), split[0], "thought")] if split[0] else []
        return [] if self._phase_of(event) in _SHOWN_ANOTHER_WAY else [Line(t("Result"), text)]

    def _phase_of(self, event: Event) -> str | None:
        return self._phases.get(event.place.rpartition("/")[0])

    def _brief(self, text: str) -> str:
        return text if self._verbose else one_line(text, _BRIEF)


def _remarks(event: Event) -> list[Line]:
    """The events that read the same wherever they occur."""
    match event:
        case events.Repair():
            return [Line(t("Repair"), t(event.text, **event.values), "repair")]
        case events.Notice():
            return [Line(t("Notice"), t(event.text, **event.values), "notice")]
        case events.Edited(part="message", value={"index": int(index), "text": str(text)}):
            which = t("message {number}", number=index + 1)
            return [Line(t("Edited by the user"), f"{which}: {one_line(text, _BRIEF)}", "repair")]
        case events.Edited():
            parts = {
                "system": t("system prompt"),
                "arguments": t("arguments"),
                "result": t("result"),
                "reply": t("reply"),
            }
            shown = event.value if isinstance(event.value, str) else json.dumps(event.value, ensure_ascii=False)
            which = parts.get(event.part, event.part)
            return [Line(t("Edited by the user"), f"{which}: {one_line(shown, _BRIEF)}", "repair")]
        case events.Retrieved() if event.query:
            return [Line(t("Retrieved"), "\n".join(map(source_line, event.items)), "source")]
        case events.MemoryDecision():
            return [Line(t("Memory"), decision_text(event), "source")]
        case events.PlanMade():
            steps = [Line("", f"{number}. {step}") for number, step in enumerate(event.steps, 1)]
            return steps or [Line("", t("No tool is needed."), "quiet")]
        case events.Rewritten():
            return [Line(t("Question"), event.question)]
        case events.HandedOff():
            return [Line(t("Hand-off"), f"{event.giver} -> {event.taker}", "good")]
        case events.Approval():
            answers = {"yes": t("yes"), "no": t("no"), "always": t("yes, for this conversation")}
            who = {"user": "", "earlier": t("as earlier"), "setting": "APPROVE_TOOLS"}
            who["nobody"] = t("nobody was there to ask; --approve {tool} allows it", tool=event.tool)
            said = answers[event.answer] + f" ({who[event.by]})" * bool(who[event.by])
            return [Line(t("Approval"), f"{event.tool}: {t(event.reason, **event.values)} -> {said}", "notice")]
        case events.WorldChanged() if event.changes:
            return [Line(t("State"), "\n".join(map(change_text, event.changes)), "notice")]
        case events.Blocked():
            return [Line(t("Blocked"), f"{event.tool}: {one_line(event.reason, _BRIEF)}", "bad")]
        case events.Reviewed():
            verdict = t("Approved") if event.approved else t("Needs work")
            return [Line(verdict, event.critique, "good" if event.approved else "bad")]
        case events.Revised():
            return diff_lines(event.before, event.after) or [Line("", t("The revision changed nothing."), "quiet")]
        case events.Tallied(is_final=True):
            return tally_lines(event)
        case events.Checked():
            return [Line(t("Passed") if event.passed else t("Failed"), event.text, "good" if event.passed else "bad")]
        case events.Branched():
            return thought_lines(event.thoughts)
        case events.Searched():
            return tree_lines(event)
        case events.Summarised():
            return [Line(t("Notes, in place of {count} messages", count=event.count), event.text, "source")]
    return []


def change_text(change: Json) -> str:
    before, after = (one_line(json.dumps(change[side], ensure_ascii=False), _BRIEF) for side in ("before", "after"))
    return f"{change['path']}: {before} -> {after}"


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
        "sample": t("Sample {number}", number=number),
        "trial": t("Trial {number}", number=number),
        "tests": t("Writing tests"),
        "testing": t("Running the tests"),
        "lesson": t("Lesson {number}", number=number),
        "expansion": t("Expansion {number}", number=number),
        "summary": t("Summary"),
    }
    return titles.get(event.name, f"{event.name} {number}")
