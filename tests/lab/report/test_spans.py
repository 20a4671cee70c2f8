import json

import pytest

from tests.support.loopback import Http, Loopback
from tests.support.model import calculate, refuse

pytest.importorskip("opentelemetry.exporter.otlp.proto.http")
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def received(server):
    requests = [ExportTraceServiceRequest.FromString(seen.body) for seen in server.seen]
    return [span for request in requests for span in request.resource_spans[0].scope_spans[0].spans]


def attributes(span):
    return {one.key: one.value.string_value or one.value.int_value for one in span.attributes}


def test_a_run_arrives_as_one_trace_in_the_genai_conventions(model, cli, configure):
    model.script({"steps": ["Add."]}, refuse(500, "oops"), calculate("1/0"), "No.", "The key is sk-test-0123456789.")
    cli("run", "plan", "a task", "--tools", "calculator")
    configure(OTEL_EXPORTER_OTLP_HEADERS="x-key=abc", HTTP_PROXY="http://127.0.0.1:1", NO_PROXY="", no_proxy="")
    with Loopback(lambda seen: Http(b"", content_type="application/x-protobuf")) as server:
        assert cli("runs", "export", "last", "--otlp", server.url).returncode == 0
    assert (server.seen[0].path, server.seen[0].headers["x-key"]) == ("/v1/traces", "abc")
    root, *others = spans = received(server)
    by_id, tool = {span.span_id: span for span in spans}, next(span for span in spans if "tool" in span.name)
    assert (root.name, root.parent_span_id, len({span.trace_id for span in spans})) == ("invoke_agent plan", b"", 1)
    assert all(by_id[one.parent_span_id].start_time_unix_nano <= one.start_time_unix_nano for one in others)
    assert (tool.name, by_id[tool.parent_span_id].name, tool.status.code) == ("execute_tool calculator", "step", 2)
    chats = [span for span in spans if span.name == "chat scripted"]
    assert [attributes(span)["gen_ai.usage.input_tokens"] for span in chats] == [5000] * 4
    assert json.loads(attributes(chats[1])["gen_ai.output.messages"])[0]["parts"][1]["name"] == "calculator"
    assert "Trying again" in chats[1].events[0].name and b"sk-test" not in server.seen[0].body


def test_a_refusal_a_wrong_address_and_no_target_are_named(cli):
    with Loopback(lambda seen: Http("", 401)) as server:
        assert "did not take the spans" in cli("runs", "export", "lesson-react", "--otlp", server.url).stderr
    assert "http://" in cli("runs", "export", "lesson-react", "--otlp", "localhost:4318").stderr
    assert "--otlp URL" in cli("runs", "export", "lesson-react").stderr
