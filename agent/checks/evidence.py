"""What the tools have shown in a run, for a model that did not call them itself."""

import json

from runtime.context import RunContext
from runtime.events import ToolRequest, ToolResult
from runtime.text.strings import head_and_tail

_LATEST_CALLS = 4
_RESULT_CHARACTERS = 3000


def evidence_so_far(ctx: RunContext) -> str:
    results = {done.place: head_and_tail(done.result, _RESULT_CHARACTERS) for done in ctx.happened(ToolResult)}
    calls = [
        f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)} gave:\n{results[call.place]}"
        for call in ctx.happened(ToolRequest)
        if call.place in results
    ]
    return "\n".join(list(dict.fromkeys(calls))[-_LATEST_CALLS:]) or "-"


def every_call_failed(phase: RunContext) -> bool:
    results = [done for done in phase.happened(ToolResult) if done.place.startswith(f"{phase.place}/")]
    return bool(results) and all(done.is_error for done in results)
