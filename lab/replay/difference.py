"""Where two runs part."""

import json
from dataclasses import dataclass
from itertools import zip_longest

from lab.replay.calls import Call, calls_by_place, whats_new
from lab.replay.rewording import Rewordings
from lab.report.narration import call_text, message_line
from llm.llm_response import calls_of
from llm.messages import text_of
from runtime.events import Edited, Failure, ModelReply, ModelRequest, ToolRequest, ToolResult
from runtime.i18n import t
from runtime.record.run_file import Recording


@dataclass(frozen=True)
class Parting:
    steps_in_common: int
    where: str
    first: str
    second: str


def find_parting(first: Recording, second: Recording) -> Parting | None:
    """None if they said and did the same. Call ids, times and the model's name do not count."""
    ended = ("", t("(the run has ended)"))
    for index, (a, b) in enumerate(zip_longest(_steps(first), _steps(second), fillvalue=ended)):
        if a != b:
            return Parting(index, " / ".join(dict.fromkeys(filter(None, (a[0], b[0])))), a[1], b[1])
    return None


def _steps(recording: Recording) -> list[tuple[str, str]]:
    steps = [(t("the task"), recording.start.task)]
    before: Call | None = None
    for call in calls_by_place(recording.events).values():
        edits = {edit.part: edit.value for edit in call.all(Edited)}
        if isinstance(request := call.request, ModelRequest):
            as_asked = Call(Rewordings.of(call).applied(request), call.number)  # not as one provider sent it
            lines = [f"[{line.label}] {line.text}" for line in map(message_line, whats_new(before, as_asked)[1])]
            lines += [f"[system] {edits['system']}"] if "system" in edits else []
            lines += [f"[tool] {json.dumps(tool['function'], ensure_ascii=False)}" for tool in request.tools]
            steps.append((t("the request of model call {number}", number=call.number), "\n".join(lines)))
            steps.append((t("the reply to model call {number}", number=call.number), _outcome_text(call)))
            before = as_asked
        elif isinstance(request, ToolRequest):
            arguments = edited if isinstance(edited := edits.get("arguments"), dict) else request.arguments
            text = f"{call_text(request.name, arguments)}\n{_outcome_text(call)}"
            steps.append((t("tool call {number}", number=call.number), text))
    return steps


def _outcome_text(call: Call) -> str:
    match call.outcome:
        case ModelReply(message=message):
            return "\n".join([text_of(message), *(call_text(made.name, made.arguments) for made in calls_of(message))])
        case ToolResult(result=text) | Failure(error=text):
            return text
    return t("unfinished")
