import json
import sys

import pytest

from agent.reflexion_agent import ReflexionAgent
from runtime.events import Checked
from tests.support.runs import notices, of_type, run

TASK = "Write double(n). For example, double(2) gives 4, and double(-3) gives -6."
TESTS = {"tests": ["assert double(2) == 4", "assert double(-3) == -6"]}


def attempt(body):
    return f"```python\ndef double(n):\n    return {body}\n```"


def test_a_failed_test_becomes_a_lesson_for_the_next_trials(model):
    model.script(attempt("n * n"), TESTS, "I squared.", attempt("n + 2"), "I added.", attempt("2 * n"))
    response = run(TASK, ReflexionAgent)
    assert (response.answer, response.stop_reason) == (attempt("2 * n"), "answered")
    assert "n * n" not in model.text(1)
    assert "double(-3) gave 9, but should give -6" in model.text(2) and "double(2) gave" not in model.text(2)
    assert "- I squared.\n- I added." in model.text(5) and "n * n" not in model.text(5)


def test_when_no_trial_passes_the_closest_is_the_answer(model):
    model.script(attempt("1 / 0"), TESTS, "Oh.", attempt("n * n"), "Oh.", attempt("n +"))
    response = run(TASK, ReflexionAgent)
    first, _, last = of_type(response, Checked)
    assert (response.answer, response.stop_reason) == (attempt("n * n"), "step_limit")
    assert "ZeroDivisionError" in first.text and "SyntaxError" in last.text


def test_a_test_that_the_model_made_up_does_not_overrule_the_examples(model):
    model.script(attempt("2 * n"), {"tests": ["assert double(2) == 4", "assert double(7) == 15"]})
    assert run(TASK, ReflexionAgent).model_calls == 2


def test_without_examples_its_own_tests_count(model):
    model.script(attempt("n"), {"tests": ["assert double(7) == 14", "assert not double(0)"]}, "Oh.", attempt("2 * n"))
    assert run("Write double(n).", ReflexionAgent).answer == attempt("2 * n")


def test_what_an_answer_prints_is_not_taken_for_one_more_test(model):
    model.script(attempt("print('test 7 of mine') or 2 * n"), TESTS)
    assert run(TASK, ReflexionAgent).stop_reason == "answered"


def test_it_says_so_when_nothing_can_check_the_answer(model):
    model.script("Paris.")
    assert "Nothing can test" in notices(run("The capital of France?", ReflexionAgent))


def test_it_never_sees_the_scorers_tests(model, cli, tmp_path):
    (tmp_path / "tasks.jsonl").write_text(
        json.dumps({"question": TASK, "tests": "assert double(4321) == 8642"}), encoding="utf-8"
    )
    model.otherwise = lambda body: TESTS if "Write the tests" in body["messages"][-1]["content"] else attempt("n * n")
    assert cli("eval", "tasks.jsonl", "--agents", "reflexion").returncode == 0
    assert len(model.requests) == 7 and "4321" not in json.dumps(model.requests)


@pytest.mark.parametrize("verdict", ["It is too long.", False])
def test_a_function_gives_the_feedback(model, cli, verdict):
    model.script("A long poem.", "Be short.", "Hi.")
    response = run("A poem.", ReflexionAgent, check=lambda answer: len(answer) < 5 or verdict)
    assert response.answer == "Hi." and (verdict or "The check failed.") in model.text(1)
    assert cli("runs", "replay", "--check", "last").stdout.strip() == "Hi."
    model.script("Another.")
    assert "a run file cannot hold" in cli("runs", "fork", "last", "--at", 1).stderr


def test_a_command_gives_the_feedback_and_a_fork_asks_before_it_runs_it(model, cli, tmp_path):
    (tmp_path / "check.py").write_text(
        "import sys\nopen('ran', 'w')\nsys.exit(0 if '茶' in input() else 'No tea.')", encoding="utf-8"
    )
    model.script("Coffee.", "Add tea.", "茶")
    option = f'command="{sys.executable}" -X utf8 check.py'
    assert "Failed: No tea." in cli("run", "reflexion", "A drink.", "--option", option).stderr
    (ran := tmp_path / "ran").unlink()
    run_id = json.loads(cli("runs", "replay", "--check", "last", "--json").stdout)["run_id"]
    model.otherwise = "茶"
    assert "not allowed" in cli("runs", "fork", run_id, "--at", 1).stderr and not ran.exists()
    assert cli("runs", "fork", run_id, "--at", 1, "--approve", "command").returncode == 0 and ran.exists()


def test_a_command_that_does_not_exist_is_no_feedback(model, cli):
    model.script("Coffee.")
    result = cli("run", "reflexion", "A drink.", "--option", "command=no-such-program-here")
    assert (result.returncode, "cannot be run" in result.stderr) == (2, True)
