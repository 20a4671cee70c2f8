import asyncio
import json
from fractions import Fraction
from pathlib import Path

import pytest

from lab.scoring.programs import passes_tests, reaches_target
from tests.support.model import act, calculate, call, refuse

SETUP, TESTS = 'def double(x):\n    """Twice x."""\n', "assert double(2) == 4\nassert double(3) == 6"
GOOD, BAD = "def double(x):\n    return 2 * x\n", "def double(x):\n    return x * x\n"


def results(cli, tasks, *options):
    Path("tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)), encoding="utf-8")
    done = cli("eval", "tasks.jsonl", "--json", *options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["results"]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (f"Here:\n```python\n{GOOD}```\nUse it so:\n```python\n>>> double(2)\n4\n```", True),
        (f"```python\n{BAD}```\nThat was wrong.\n```python\n{GOOD}\nif __name__ == '__main__':\n    1 / 0\n```", True),
        ("    return x + x", True),
        (f"```python\n{BAD}```", False),
        (f"```python\n{BAD}raise SystemExit\n```", False),
        ("```python\ndef double(x):\n    return open('/etc/passwd').read()\n```", False),
        ("I would multiply it.", None),
        ("```python\ndef double(x):\n    return next(iter(g(x)))\ndef g(x):\n    yield 2 * x\n```", True),
    ],
)
def test_code_is_run_against_the_tests_in_the_sandbox(reply, verdict):
    assert asyncio.run(passes_tests(reply, SETUP, TESTS)).correct is verdict


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Final answer: (12 - 3 - 1) * 3 = 24", True),
        ("\\boxed{3 \\times (12 - 3 - 1)}", True),
        ("So 24 = (12 − 3 − 1) x 3. Check: 8 * 3 = 24.", True),
        ("(12 - 3 - 1) * 3 works.\nFinal answer: 24", True),
        ("(12 - 3 - 1) * 3 works.\nFinal answer: 12 + 3 + 3 + 1", False),
        ("Final answer: 12 * 2", False),
        ("Final answer: 12 + 12 * 1 * 3 / 3", False),
        ("Final answer: 3 ** 3 - 12 * 1", False),
        ("Final answer: 12 * 1 / (3 - 3)", False),
        ("Final answer: 24", None),
    ],
)
def test_an_expression_must_use_each_number_once(reply, verdict):
    assert reaches_target(reply, [1, 3, 3, 12], Fraction(24)).correct is verdict


def test_every_row_is_asked_for_its_answer_in_the_same_words(cli, model):
    model.otherwise = "Final answer: Bombay"
    found = results(
        cli, [{"question": "Which city?", "answer": ["Mumbai", "Bombay"]}], "--agents", "react", "--tools", ""
    )
    assert [(one["correct"], one["extracted"]) for one in found] == [(True, "Bombay")] * 2
    (asked,) = {request["messages"][-1]["content"] for request in model.requests}
    assert "Which city?\n\n" in asked and "Final answer:" in asked


def test_a_judge_is_labelled_and_its_failure_is_not_a_wrong_answer(cli, model):
    def reply(body):
        if body["model"] != "wise":
            return "A poem."
        return refuse(400, "no") if "Second" in str(body) else {"reason": "It rhymes.", "meets_the_rubric": True}

    model.otherwise = reply
    tasks = [{"question": question, "rubric": "It rhymes."} for question in ("First", "Second")]
    found = results(cli, tasks, "--agents", "direct", "--judge", "wise")
    assert [(one["scorer"], one["correct"], one["unscored"]) for one in found] == [
        ("judge", True, False),
        ("judge", False, True),
    ]
    shown = cli("experiments", "show", "last", "-v")
    assert ("right (judged by a model): It rhymes." in shown.stdout, "opinion of a model, wise" in shown.stderr) == (
        True,
        True,
    )


def test_a_source_must_be_cited_and_a_tool_used(cli, model, encoders, docs):
    docs.write("fees.md", "The deposit is 60.")
    cli("rag", "index", docs)

    def reply(body):
        if "tools" not in body or body["messages"][-1]["role"] == "tool":
            return "It is 60 [1]."
        return calculate("6*10") if "Sum" in str(body["messages"][1]) else act(call("rag_query", {"query": "deposit"}))

    model.otherwise = reply
    tasks = [
        {"question": "Deposit?", "answer": 60, "source": "fees.md"},
        {"question": "Deposit?", "answer": 60, "source": "rules.md"},
        {"question": "Sum?", "tool": "calculator"},
    ]
    found = results(cli, tasks, "--agents", "react", "--tools", "calculator,rag_query")
    assert [one["correct"] for one in found] == [False, True, False, False, False, True]
    assert (found[3]["reason"], found[4]["reason"]) == ("rules.md is not cited.", "The tool calculator was not used.")


def test_a_scorer_of_ones_own_gets_the_whole_task_and_is_never_stale(cli, model):
    model.otherwise = "three short words"
    tasks, found = [{"question": "Be brief.", "scorer": "brief", "most": 3}], []
    for test in ("len(answer.split()) <= task['most']", "len(answer) <= task['most']", "1 / 0"):
        Path("mine.py").write_text(
            f"def brief(answer, task):\n    return {test}\n__scorers__ = [brief]", encoding="utf-8"
        )
        found += results(cli, tasks, "--agents", "direct", "--plugin", "mine.py")
    assert [(one["correct"], one["unscored"]) for one in found] == [(True, False), (False, False), (False, True)]
    assert ("ZeroDivisionError" in found[2]["reason"], len(model.requests)) == (True, 1)


def test_rag_eval_takes_questions_with_their_files(cli, encoders, docs):
    docs.write("fees.md", "The deposit for the telescope is 60.")
    docs.write("hours.md", "The library opens at nine.")
    cli("rag", "index", docs, "--kb", "club")
    Path("q.csv").write_text(
        "Question;File\ntelescope deposit;FEES.md\nlibrary opens;fees|docs\\hours.md", encoding="utf-8"
    )
    scored = json.loads(cli("rag", "eval", "q.csv", "--kb", "club", "--json").stdout)
    assert (scored["queries"], scored["stages"]["keywords"]["recall_at_1"]) == (2, 0.75)
    Path("q.csv").write_text("question,source\nx,none.md", encoding="utf-8")
    assert "line 2: 0 documents" in cli("rag", "eval", "q.csv", "--kb", "club").stderr
    assert "is empty" in cli("rag", "eval", "q.csv").stderr
