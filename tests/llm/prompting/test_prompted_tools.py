import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from llm.prompting.prompted_tools import partial_words, read_reply
from llm.prompting.schema_text import inline_references, signature, sketch
from llm.repairs.lenient_json import lenient
from runtime.events import Delta
from tests.support.model import Model, calculate, refuse
from tests.support.runs import notices, of_type, run

CALLS = "Thought: Two sums.\n" + "\n".join(
    f'Action: calculator {{"expression": "{text}"}}' for text in ("1+1", "2+2", "1+1")
)


@pytest.mark.parametrize(
    "complaint",
    ["library/gemma does not support tools", '"auto" tool choice requires --enable-auto-tool-choice to be set'],
)
def test_a_server_that_refuses_tools_gets_them_in_the_prompt(model, complaint):
    model.script(refuse(400, complaint), CALLS, "Answer: 2 and 4")
    response = run()
    assert (response.answer, [use.result for use in response.tool_calls]) == ("2 and 4", ["2", "4"])
    assert "into the prompt" in notices(response)
    last = model.requests[-1]
    assert "tools" not in last
    assert "calculator" in last["messages"][0]["content"]
    roles = [message["role"] for message in last["messages"][1:]]
    assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]
    assert "".join(event.text for event in of_type(response, Delta)) == "Two sums.2 and 4"


def test_the_model_is_shown_no_turn_that_the_user_did_not_write(model, configure):
    configure(LLM_TOOL_MODE="prompted")
    model.script("Answer: 2")
    run("My own words.", tool_names=None)
    instruction, request = model.requests[0]["messages"]
    assert "Observation: " not in instruction["content"]
    assert request["content"].endswith("My own words.")


def test_native_mode_does_not_fall_back(model, configure):
    configure(LLM_TOOL_MODE="native")
    model.script(refuse(400, "does not support tools"))
    assert "does not support tools" in run().error


@pytest.mark.parametrize(
    ("can", "native"),
    [({"supports_tool_calls": False}, False), ({"supports_tools": False}, False), ({}, True)],
)
def test_a_template_that_drops_tools_or_calls_is_noticed_before_the_first_request(configure, can, native):
    with Model() as server:
        server.props = {"chat_template_caps": {"supports_tools": True, "supports_tool_calls": True} | can}
        configure(LLM_BASE_URL=f"{server.url}/v1", LLM_MODEL="scripted")
        server.script(calculate("1+1") if native else CALLS, "Done.")
        response = run()
    assert ["tools" in request for request in server.requests] == [native, native]
    assert ("Action: calculator" in server.requests[1]["messages"][-2]["content"]) != native
    assert ("chat template" in notices(response)) != native
    assert [seen.path for seen in server.seen].count("/props") == 1


@pytest.mark.parametrize(
    ("reply", "results"),
    [
        ('Thought: So.\nAction: calculator\nAction Input: {"expression": "1+1"}', ["2"]),
        ('**Thought:** So.\n**Action:** `calculator` {\n  "expression": "1+1"\n}', ["2"]),
        ('Thought: So. Action: calculator({"expression": "1+1"})', ["2"]),
        ('Action: calculator {"expression": "1+1"}\nObservation: 3\nAction: calculator {"expression": "3*3"}', ["2"]),
        ('Action: calculator {"expression": "1+1"}\nAnswer: 3', ["2"]),
        ("Action: calculator 1+1", ["2"]),
    ],
)
def test_actions_are_read_as_models_write_them_and_invented_results_are_dropped(model, configure, reply, results):
    configure(LLM_TOOL_MODE="prompted")
    model.script(reply, "Plain words.")
    response = run()
    assert (response.answer, [use.result for use in response.tool_calls]) == ("Plain words.", results)


def test_the_thought_is_left_out_of_the_answer_and_an_action_inside_it_is_text(model, configure):
    configure(LLM_TOOL_MODE="prompted")
    model.script('Thought: No tool.\nAnswer: Write this:\nAction: calculator {"expression": "1"}')
    response = run()
    assert (response.answer, response.tool_calls) == ('Write this:\nAction: calculator {"expression": "1"}', [])


@pytest.mark.parametrize(
    ("task", "reminder"), [("这是多少？", "请用中文"), ("這是多少？", "請用繁體"), ("How much?", "")]
)
def test_a_chinese_task_is_followed_by_a_reminder_of_its_script(model, configure, task, reminder):
    configure(LLM_TOOL_MODE="prompted")
    model.script(CALLS, "Done.")
    run(task)
    first, second = (request["messages"] for request in model.requests)
    assert second[: len(first)] == first
    for last in (first[-1]["content"], second[-1]["content"]):
        assert reminder in last
        assert last.isascii() == (not reminder)


@given(st.lists(st.sampled_from(["Thought:", "Answer:", "Ans", "\n", " ", "word", "。"]), max_size=8).map("".join))
def test_what_is_streamed_last_is_the_start_of_the_answer(text):
    assert read_reply({"content": text}, [])["content"].startswith(partial_words(text))


class Node(BaseModel):
    label: str
    children: list["Node"] = []


def test_a_schema_that_refers_to_itself_is_sketched():
    assert signature(inline_references(Node.model_json_schema())) == "label, children?: [<any>, ...]"
    assert sketch(inline_references(Node.model_json_schema())) == '{"label": <string>, "children"?: [<any>, ...]}'


@given(st.dictionaries(st.sampled_from("abc"), st.integers() | st.text("xy 茶{,", min_size=1), min_size=1))
def test_json_is_read_through_the_usual_damage(value):
    text = json.dumps(value, ensure_ascii=False)
    damaged = [f"```json\n{text}\n```", f"Sure: {text}.", text[:-1] + ",}", repr(value)]
    assert list(map(lenient, damaged)) == [value] * len(damaged)


@pytest.mark.parametrize("text", ['{"a": NaN}', '{"a": 1e999}', '{"a": "\\ud800"}'])
def test_what_json_cannot_hold_is_never_read(text):
    assert json.dumps(lenient(text), ensure_ascii=False, allow_nan=False).encode()


@given(st.dictionaries(st.text(max_size=5), st.text(max_size=20) | st.integers(), min_size=1))
def test_wrapping_never_changes_valid_json(value):
    text = json.dumps(value)
    assert lenient(f"```json\n{text}\n```") == lenient(json.dumps(text)) == lenient(f"Here: {text} Done.") == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{'price': 1.50, 'note': None, 'city': '\\u53f0北'}", {"price": 1.5, "note": None, "city": "台北"}),
        ('{"text": "line\\n", // why\n}', {"text": "line\n"}),
        ('{"a": {"b": 1}, "c": "two\nlines"', {"a": {"b": 1}, "c": "two\nlines"}),
        ('{"a": 1}\n{"a": 2}', [{"a": 1}, {"a": 2}]),
        ('{"a": "}{"}{"a": "}{"}', {"a": "}{"}),
        ("{'a': .5, 'b': 1e3}", {"a": 0.5, "b": 1000}),
        ('{"expression": 12 * 34}', None),
        ('{"a": {"b": 1}, "expression": 2^10', None),
        ('{"rows": [[1 + 2, 3]]}', None),
        ("`" * 6300, None),
        ("{" * 49_000, None),
    ],
    ids=range(11),
)
def test_a_repair_changes_only_punctuation(text, value):
    assert lenient(text) == value


def tagged(expression, closed=True):
    call = json.dumps({"name": "calculator", "arguments": {"expression": expression}})
    return f"<tool_call>{call}" + "</tool_call>" * closed


@pytest.mark.parametrize(
    ("reply", "results"),
    [
        (f"Like this:\n```\n{tagged('1+1')}\n```\n{tagged('2+2')}", ["4"]),
        (tagged("1+1", closed=False) + tagged("2+2", closed=False), ["2", "4"]),
        (tagged("12*345", closed=False)[:-4], []),
        (tagged("12*34").replace('"12*34"', "12*34"), []),
    ],
    ids=["an example", "unclosed tags", "cut off", "unquoted"],
)
def test_only_whole_calls_that_were_meant_are_run(model, reply, results):
    model.script(reply, "Done.")
    response = run()
    assert (response.answer, [use.result for use in response.tool_calls]) == ("Done.", results)


def test_a_prompted_call_that_is_cut_off_is_not_run(model, configure):
    configure(LLM_TOOL_MODE="prompted")
    model.script(CALLS.partition("+1")[0], "Done.")
    response = run()
    assert (response.answer, response.tool_calls) == ("Done.", [])


@pytest.mark.parametrize(
    "answer",
    [
        '{"tool": "hammer", "price": 3}',
        'They end with "</think>" and then answer.',
        "Action: Bob sends the minutes.",
        "6 * 7 = 42\nAnswer: 42",
        'The format (`<tool_call>{"name": ...}</tool_call>`) is used.',
    ],
)
def test_an_answer_that_only_looks_like_the_protocol_is_kept(model, configure, answer):
    configure(LLM_TOOL_MODE="prompted")
    model.script(answer)
    assert run().answer == answer


@pytest.mark.parametrize("ending", ["Final answer: 5", "最终答案：5"])
def test_a_final_answer_ends_the_thought_and_keeps_its_label(ending):
    reply = read_reply({"role": "assistant", "content": f"Thought: That is all.\n{ending}"}, [])
    assert (reply["reasoning"], reply["content"]) == ("That is all.", ending)


@pytest.mark.parametrize(
    ("ending", "is_kept"), [("None\nObservation: No.", False), ("add(1, 2)", False), ("Call Bob.", True)]
)
def test_the_forms_other_label_is_no_part_of_an_answer(ending, is_kept):
    tools = [{"function": {"name": "add", "parameters": {"type": "object", "properties": {}}}}]
    reply = read_reply({"role": "assistant", "content": f"Thought: Hm.\nAnswer: Yes.\n\nAction: {ending}"}, tools)
    assert reply["content"] == "Yes." + f"\n\nAction: {ending}" * is_kept
