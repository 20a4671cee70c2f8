"""A recorded run as OpenTelemetry spans, in the GenAI conventions, for a tracing tool such as Phoenix or Jaeger."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from lab.replay.calls import Call, calls_by_place, tally_of
from llm.llm_response import calls_of
from llm.messages import Message, text_of
from runtime import events
from runtime.errors import PlaygroundError, UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.network import bypass_proxy, public_form
from runtime.record.run_file import Recording
from runtime.settings import web_address
from runtime.text.strings import fill

_SPANS_A_REQUEST = 50
_SECONDS = 10
_LATEST_MESSAGES = 50  # of each request. All of them would make a long run's export grow with the square of its steps


@dataclass
class Span:
    place: str
    name: str
    start: float  # seconds since the run began
    end: float
    attributes: Json
    error: str | None = None
    notices: list[events.Notice] = field(default_factory=list)


def spans_of(recording: Recording) -> list[Span]:
    """Parents come before their children. The first is the run itself."""
    start, response, last = recording.start, tally_of(recording).response, recording.events[-1].at
    about = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": start.agent,
        "gen_ai.conversation.id": str(start.options.get("session", "")),
        "gen_ai.input.messages": _messages([{"role": "user", "content": start.task}]),
        "gen_ai.output.messages": _messages([{"role": "assistant", "content": response.answer}], "stop"),
        "playground.run_id": start.run_id,
        "playground.stop_reason": response.stop_reason,
    }
    spans = {"": Span("", f"invoke_agent {start.agent}", 0, last, about, response.error)}
    calls = calls_by_place(recording.events)
    for event in recording.events:
        if isinstance(event, events.PhaseStart):
            spans[event.place] = Span(event.place, event.name, event.at, last, {"playground.detail": event.detail})
        elif isinstance(event, events.PhaseEnd) and event.place in spans:
            spans[event.place].end = event.at
        elif isinstance(event, events.ModelRequest | events.ToolRequest) and (call := calls.get(event.place)):
            spans[event.place] = _of_call(call, last)
        elif isinstance(event, events.Notice):
            spans[next(place for place in _places_around(event.place) if place in spans)].notices.append(event)
    return list(spans.values())


def _of_call(call: Call, last: float) -> Span:
    request, outcome = call.request, call.outcome
    span = Span(request.place, "", request.at, outcome.at if outcome else last, {})
    if isinstance(request, events.ToolRequest):
        span.name = f"execute_tool {request.name}"
        about: Json = {"operation.name": "execute_tool", "tool.name": request.name, "tool.type": "function"}
        about["tool.call.arguments"] = json.dumps(request.arguments, ensure_ascii=False)
    else:
        model = next((str(sent.options.get("model", "")) for sent in call.all(events.WireRequest)), "")
        span.name = f"chat {model}".strip()
        about = {"operation.name": "chat", "request.model": model}
        about["input.messages"] = _messages(call.sent[-_LATEST_MESSAGES:])
        about |= {"usage.input_tokens": call.usage.input_tokens, "usage.output_tokens": call.usage.output_tokens}
    match outcome:
        case events.ToolResult():
            about["tool.call.result"], span.error = outcome.result, outcome.result if outcome.is_error else None
        case events.ModelReply():
            ending = "length" if outcome.truncated else "tool_call" if outcome.message.get("tool_calls") else "stop"
            about |= {"provider.name": outcome.provider, "response.model": outcome.model}
            about |= {"response.finish_reasons": [ending], "output.messages": _messages([outcome.message], ending)}
        case events.Failure():
            span.error = outcome.error
    span.attributes = {f"gen_ai.{name}": value for name, value in about.items()}
    return span


def _messages(messages: Sequence[Message], ending: str = "") -> str:
    def parts(message: Message) -> Iterator[Json]:
        if message["role"] == "tool":
            yield {"type": "tool_call_response", "id": message.get("tool_call_id"), "response": text_of(message)}
        elif text := text_of(message):
            yield {"type": "text", "content": text}
        for call in calls_of(message):
            yield {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments}

    end = {"finish_reason": ending} if ending else {}
    return json.dumps([{"role": one["role"], "parts": list(parts(one)), **end} for one in messages], ensure_ascii=False)


def _places_around(place: str) -> Iterator[str]:
    """From the place itself out to the run."""
    return (place.rsplit("/", depth)[0] if depth <= place.count("/") else "" for depth in count())


def send_spans(recordings: Sequence[Recording], url: str) -> int:
    """Each run becomes one trace. Returns the number of spans."""
    try:
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider, export, sampling
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

        url = web_address(url).removesuffix("/v1/traces") + "/v1/traces"
    except ImportError:
        raise UsageError(t("--otlp needs the otel extra: {command}", command='pip install ".[otel]"')) from None
    except ValueError as error:
        raise UsageError(t("The address after --otlp is wrong: {reason}.", reason=error)) from None

    provider = TracerProvider(sampling.ALWAYS_ON, Resource.create({"service.name": "agent-playground"}))
    provider.add_span_processor(export.SimpleSpanProcessor(finished := InMemorySpanExporter()))
    tracer = provider.get_tracer("agent-playground")
    for recording in recordings:
        began, made = datetime.fromisoformat(recording.start.started_at).timestamp(), dict[str, trace.Span]()
        for span in spans_of(recording):
            parent = span.place and next(made[place] for place in _places_around(span.place) if place in made)
            made[span.place] = live = tracer.start_span(
                span.name,
                trace.set_span_in_context(parent or trace.INVALID_SPAN),
                trace.SpanKind.CLIENT if span.name.startswith("chat") else trace.SpanKind.INTERNAL,
                span.attributes | ({"error.type": "_OTHER"} if span.error else {}),
                start_time=int((began + span.start) * 1e9),
            )
            for notice in span.notices:
                live.add_event(fill(notice.text, notice.values), timestamp=int((began + notice.at) * 1e9))
            if span.error:
                live.set_status(trace.StatusCode.ERROR, span.error)
            live.end(int((began + span.end) * 1e9))

    bypass_proxy(url)
    logging.getLogger("opentelemetry").setLevel(logging.CRITICAL + 1)  # its tracebacks may hold a key
    exporter, spans = OTLPSpanExporter(endpoint=url, timeout=_SECONDS), finished.get_finished_spans()
    for first in range(0, len(spans), _SPANS_A_REQUEST):
        if exporter.export(spans[first : first + _SPANS_A_REQUEST]) is not export.SpanExportResult.SUCCESS:
            raise PlaygroundError(
                t(
                    "{url} did not take the spans. Check that it runs and takes OTLP over HTTP, "
                    "and put any key into OTEL_EXPORTER_OTLP_HEADERS.",
                    url=public_form(url),
                )
            )
    return len(spans)
