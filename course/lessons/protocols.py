"""The first tool call of a run, in the two forms that it had on its way to the model."""

import json

from lab.replay.calls import model_call
from lab.report.lines import Line
from runtime.events import ModelReply, ModelRequest, WireReply
from runtime.i18n import t
from runtime.record.run_file import Recording
from runtime.text.strings import head_and_tail


def both_protocols(recording: Recording) -> dict[str, list[Line]]:
    """By the title of each form."""
    first, second = model_call(recording, 1), model_call(recording, 2)
    assert isinstance(first.request, ModelRequest) and isinstance(second.request, ModelRequest)
    return {
        t("Native: what the agent's code sent and got"): _lines(
            tools=first.request.tools, assistant=first.all(ModelReply)[0].message, tool=second.request.messages[-1]
        ),
        t("Prompted: what this model was really sent, and wrote"): _lines(
            system=first.sent[0]["content"],
            assistant=first.all(WireReply)[-1].message["content"],
            user=second.sent[-1]["content"],
        ),
    }


def _lines(**parts: object) -> list[Line]:
    texts = (part if isinstance(part, str) else json.dumps(part, ensure_ascii=False) for part in parts.values())
    return [Line(role, head_and_tail(text, 900), "source") for role, text in zip(parts, texts, strict=True)]
