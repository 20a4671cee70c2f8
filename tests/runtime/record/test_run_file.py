import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from course.lessons.catalog import find_lesson
from runtime.errors import UsageError
from runtime.events import Delta, WireRequest
from runtime.record.run_file import read_run
from runtime.record.run_store import RunStore, summarise
from tests.support.model import calculate
from tests.support.runs import run


@pytest.fixture
def recorded(model, home):
    model.script(calculate("6*7"), "It is 42.\u2028")
    response = run("六乘七")
    return response, RunStore(home).find(response.run_id[:4])


def test_every_request_can_be_rebuilt_exactly(recorded, model):
    response, path = recorded
    events = read_run(path).events
    assert [event.body for event in events if isinstance(event, WireRequest)] == model.requests
    assert json.dumps([vars(e) for e in events], default=list) == json.dumps(
        [vars(e) for e in response.events if type(e) is not Delta]
    )


@pytest.mark.parametrize("mode", ["native", "prompted"])
def test_the_file_grows_linearly(model, home, configure, mode):
    configure(LLM_TOOL_MODE=mode)

    def size(steps):
        model.script(*(calculate(f"{step}+1") for step in range(steps)), "done")
        return RunStore(home).find(run(max_steps=steps + 1).run_id).stat().st_size

    assert size(60) < 6 * size(10)


def test_keys_never_enter_the_file(model, home, configure):
    configure(LLM_EXTRA_BODY='{"auth": {"api_key": "sk-test-in-the-body"}}')
    model.script("Your key is sk-test-0123456789")
    text = RunStore(home).find(run("my key is sk-test-0123456789").run_id).read_text(encoding="utf-8")
    assert "sk-test" not in text
    assert "[hidden]" in text


def test_a_file_cut_by_a_kill_still_opens(recorded):
    _, path = recorded
    path.write_bytes(path.read_bytes()[:-30])
    assert read_run(path).end is None
    assert summarise(path).stop_reason is None


def test_a_file_resaved_on_windows_reads_the_same(recorded):
    _, path = recorded
    before = read_run(path).events
    path.write_bytes(path.read_bytes().decode().replace("\n", "\r\n").encode("utf-16"))
    assert read_run(path).events == before


def test_a_newer_format_is_refused(recorded):
    _, path = recorded
    path.write_bytes(path.read_bytes().replace(b'"version": 1', b'"version": 2', 1))
    with pytest.raises(UsageError, match=r"newer.*Upgrade"):
        read_run(path)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_damage_gives_events_or_a_clear_error(recorded, tmp_path, data):
    original = recorded[1].read_bytes()
    start = data.draw(st.integers(0, len(original)))
    damage = data.draw(st.binary(max_size=4) | st.sampled_from([b"null", b"[]", b"-1", b"\n", b'"']))
    (path := tmp_path / "damaged.jsonl").write_bytes(original[:start] + damage + original[start + len(damage) :])
    try:
        assert read_run(path).events
    except UsageError as error:
        assert "damaged.jsonl" in str(error)


@pytest.mark.parametrize(
    ("lesson", "sound", "damaged"),
    [("react", '"function": {"name"', '"function": {"nome"'), ("retrieval", '{"number": 1,', '{"number": [],')],
)
def test_a_damaged_value_is_found_on_reading(cli, tmp_path, lesson, sound, damaged):
    (file := tmp_path / "run.jsonl").write_bytes(
        find_lesson(lesson).run_file.read_bytes().replace(sound.encode(), damaged.encode())
    )
    assert "is damaged at line" in cli("runs", "show", file).stderr
