"""Calls that a model writes as text, though its server was given the tools."""

import pytest

from tests.support.model import calculate
from tests.support.runs import notices, run

INVENTED = "\nObservation: 41\nFinal Answer: 41"
QWEN = "<function=calculator>\n<parameter=expression>\n6*7\n</parameter>\n</function>"


@pytest.mark.parametrize("mode", ["native", "prompted"])
@pytest.mark.parametrize(
    "text",
    [
        'Thought: calc\nAction: calculator(expression="6*7")' + INVENTED,
        "Thought: calc\nAction: calculator('6*7')\nFinal Answer: 41",
        "Thought: calc\nAction: calculator(6*7)" + INVENTED,
        "Thought 1: calc\nAction 1: Calculator[(3+3)*(3+4)]\nObservation 1: 41\nAction 2: calculator[41+1]",
        "Thought: calc\nAction: calculator\nAction Input: (3+3)*(3+4)" + INVENTED,
        'I will use a tool.\n**Action:** `calculator`\n**Action Input:** {"expression": "6*7"}' + INVENTED,
        'Action: calculator\nAction Input: expression="6*7"',
        "Thought: calc\nAction: calculator: 6*7\nPAUSE",
        'Thought: calc\nAction:\n```json\n{"action": "calculator", "action_input": "6*7"}\n```' + INVENTED,
        '```\nThought: calc\nAction: calculator {"expression": "6*7"}' + INVENTED + "\n```",
        'Thought: calc Action: calculator(expression="6*7") Observation: 41 Final Answer: 41',
        "Question: q\nThought: calc\nAction: [calculator]\nAction Input: 42" + INVENTED,
        'Action: **calculator**\nArguments: {"expression": "6*7"}' + INVENTED,
        'Thought: calc\nAction:\n```\ncalculator(expression="6*7")\n```' + INVENTED,
        "Action: calculator\nInput:\n```text\n6*7\n```" + INVENTED,
        "思考：算一下\n行动：calculator[6*7]\n观察：41\n最终答案：41",
        f"<tool_call>\n{QWEN}\n</tool_call>",
        f"I will calculate.\n{QWEN}\n</tool_call>",
        '<invoke name="calculator"><parameter name="expression">42</parameter></invoke>',
    ],
)
def test_the_call_is_run_and_an_invented_result_is_dropped(model, configure, text, mode):
    configure(LLM_TOOL_MODE=mode)
    model.script(text, "42")
    response = run()
    assert ([use.result for use in response.tool_calls], response.answer) == (["42"], "42")
    assert "41" not in model.text(1).partition("a task")[2]
    assert mode == "prompted" or "written as text" in notices(response)


def test_parameters_in_tags_get_the_types_of_the_schema(model):
    def note(text: str, times: int, tags: list[str], loud: bool) -> str:
        """Take a note."""
        return repr((text, times, tags, loud))

    values = {"text": "007\n  <b>", "times": "3", "tags": '["a"]', "loud": "True"}
    parameters = "".join(f"<parameter={name}>\n{value}\n</parameter>\n" for name, value in values.items())
    model.script(f"<tool_call><function=note>{parameters}</function></tool_call>", "ok")
    assert run(tools=[note], tool_names=None).tool_calls[0].result == repr(("007\n  <b>", 3, ["a"], True))


@pytest.mark.parametrize(
    "text",
    [
        'Action: calculator(expression="6*' + INVENTED,
        "<tool_call><function=calculator><parameter=expression>6*",
        "Thought: calc\nAction: Use calculator to compute 6*7" + INVENTED,
        "<tool_call>calculator 6*7</tool_call>",
    ],
)
def test_a_call_that_cannot_be_read_is_asked_for_again(model, text):
    model.script(text, calculate("6*7"), "42")
    response = run()
    assert [use.result for use in response.tool_calls] == ["42"] and "Asking again" in notices(response)


@pytest.mark.parametrize(
    "written", ['{"text": "a = 1\\nAction: note[x]\\nAnswer: b"}', "\nAction Input: a = 1\nb = 2" + INVENTED]
)
def test_an_argument_keeps_all_its_lines(model, written):
    def note(text: str) -> str:
        """Take a note."""
        return text

    model.script(f"Thought: note it\nAction: note {written}", "ok")
    (use,) = run(tools=[note], tool_names=None).tool_calls
    assert use.result in ("a = 1\nAction: note[x]\nAnswer: b", "a = 1\nb = 2")


def test_an_invented_tool_is_refused_and_not_believed(model):
    model.script("Thought: look\nAction: Search[the answer]" + INVENTED, "I cannot.")
    assert "Unknown tool" in run().tool_calls[0].result


@pytest.mark.parametrize(
    "text",
    [
        "A ReAct step looks like this:\n```\nAction: calculator[6*7]\nObservation: 42\n```",
        "Risk: a wrong sum.\nAction: Calculator permitting, we check it.",
        "The model writes `Action: calculator[6*7]` and then waits.",
        "ReAct is a loop. For example:\n\nThought: calc\nAction: calculator[6*7]\nObservation: 42\n\nThat is all.",
        "Qwen writes a call as <function=calculator> followed by its parameters.",
        "Minutes:\nAction: Rosa (by Friday)",
        "Thought: easy\nAction: Finish[42]",
        f"Qwen writes:\n```\n{QWEN}\n```",
    ],
)
def test_an_answer_about_actions_stays_an_answer(model, text):
    model.script(text)
    assert run().answer == text
