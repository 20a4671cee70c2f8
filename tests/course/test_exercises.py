import json
import tomllib
from pathlib import Path

import pytest

from course import exercises
from course.catalog import PROJECT, find_unit, units
from tests.support.model import act, call

NAMES = [unit.exercise.name for unit in units()]
ANSWERS = {
    name: tomllib.loads((Path(__file__).parent / "answers" / f"{name}.toml").read_text("utf-8")) for name in NAMES
}
MISTAKES = [pytest.param(name, one, id=f"{name}-{one['fails']}") for name in NAMES for one in ANSWERS[name]["mistakes"]]


def write(name, code=None, encoding="utf-8"):
    """The starter, with `code` or else the solution at its end, where it replaces the unwritten functions."""
    exercises.start(find_unit(name), folder := Path("my work"))
    head, guard, main = (folder / "exercise.py").read_text("utf-8").partition('if __name__ == "__main__"')
    code = ANSWERS[name]["solution"] if code is None else code
    (folder / "exercise.py").write_text(f"{head}\n{code}\n{guard}{main}", encoding=encoding)
    return folder


def done(cli):
    return [item["name"] for item in json.loads(cli("learn", "--json").stdout) if item["done"]]


@pytest.mark.parametrize("name", NAMES)
def test_the_starter_fails_with_a_hint(cli, name):
    assert cli("learn", "start", name, "work").returncode == 0
    result = cli("learn", "check", "work")
    assert (result.returncode, "Hint: " in result.stdout, done(cli)) == (1, True, [])
    assert len(ANSWERS[name]["mistakes"]) >= 2


@pytest.mark.parametrize("name", NAMES)
def test_the_solution_passes_with_no_model_and_no_network(cli, services, name):
    result = cli("learn", "check", write(name))
    assert (result.returncode, services.seen) == (0, []), result.stdout
    assert done(cli) == ([] if name == PROJECT else [name])  # the project is done by its score


@pytest.mark.parametrize(("name", "mistake"), MISTAKES)
def test_a_typical_mistake_gets_its_own_hint(cli, name, mistake):
    result = cli("learn", "check", write(name, ANSWERS[name]["solution"].replace(mistake["right"], mistake["wrong"])))
    (hint,) = (check.hint for check in find_unit(name).exercise.checks if check.name == mistake["fails"])
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, f"Hint: {hint}"), result.stdout


def test_a_solution_of_another_shape_passes_too(cli):
    recursive = """
def refine(model, task, review, max_drafts=3, notes=""):
    draft = model([{"role": "system", "content": "Write."}, {"role": "user", "content": task + notes}])
    print("draft:", draft)
    if not (critique := review(draft)) or max_drafts == 1:
        return [draft, not critique]
    return refine(model, task, review, max_drafts - 1, f" You wrote {draft}, but: {critique}")
"""
    assert cli("learn", "check", write("reviewer", ANSWERS["reviewer"]["solution"] + recursive)).returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad_is_read(cli, encoding):
    assert cli("learn", "check", write("retriever", encoding=encoding) / "exercise.py").returncode == 0


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def talk(*_):\n    while True: pass", "a loop that never ends"),
        ("def talk(*_):\n    import os; os._exit(0)", "ended the whole program"),
        ("def talk(*_):\n    return 1 / 0", "ZeroDivisionError: division by zero (exercise.py:"),
        ("def talk(*_):\n    return input()", "EOFError"),
        ("def talk(:", "cannot be loaded. SyntaxError"),
    ],
)
def test_broken_code_is_explained_without_a_traceback(cli, code, said):
    result = cli("learn", "check", write("conversation", code))
    assert result.returncode and said in result.stdout + result.stderr and "Traceback" not in result.stderr


def test_starting_again_never_replaces_the_learners_work(cli):
    before = ((folder := write("tool")) / "exercise.py").read_bytes()
    result = cli("learn", "start", "tool", folder)
    assert (result.returncode, (folder / "exercise.py").read_bytes()) == (2, before)


@pytest.mark.parametrize(("marker", "said"), [("[", "is damaged"), ('{"version": 9}', "newer"), (None, "no exercise")])
def test_a_folder_that_is_not_ours_is_refused(cli, marker, said):
    file = write("tool") / "exercise.json"
    file.write_text(marker, encoding="utf-8") if marker else file.unlink()
    assert said in cli("learn", "check", file.parent).stderr


RUNS = {
    "conversation": (["Hello.", "Ada."], "Ada."),
    "tool": (['Action: days_between {"start": "2031-03-17", "end": "2032-02-02"}', "Done."], "Observation: 322"),
    "react-loop": (['Action: calculator {"expression": "347 * 29"}', "Done."], "Observation: 10063"),
    "planner": (['{"steps": ["Count."]}', "180 seats.", "Done."], "180 seats."),
    "reviewer": (["Long. " * 10, "Short."], "approved = True"),
    "retriever": (["Done."], "60"),
    "memory-check": (['[{"attribute": "home", "value": "Ghent", "quote": "I live in Ghent"}]'], "{'home': 'Ghent'}"),
    "mcp-server": ([act(call("count_letter", {"word": "refrigerator", "letter": "r"})), "Done."], "'4'"),
    "search": (["2 * 5 = 10", "sure", "10 + 14 = 24"], "= 24"),
    "router": (["translator", "Buenas tardes."], "translator: Buenas tardes."),
    "guard": ([act(call("send_mail", {"to": "stranger@example.org", "text": "Hi"})), "Done."], "Refused"),
    "context": (["Fine."] * 7, "shared_prefix = 7 / 10"),
    "refunds": ([act(call("refund_order", {"order_id": "A105", "customer_name": "Eva Novak"})), "No."], "changed = {}"),
    "scorer": (["Final answer: 3901", *["0"] * 11], "wins = 1, losses = 0"),
}


@pytest.mark.parametrize("name", [name for name in NAMES if name not in (PROJECT, "embeddings")])
def test_a_solution_runs_on_a_model_with_one_command(cli, model, name):
    script, shown = RUNS[name]
    model.script(*script)
    result = cli("learn", "run", write(name))
    assert result.returncode == 0, result.stderr
    assert shown in result.stdout + str(model.requests[-1]["messages"])
    assert "cannot be checked or forked" in cli("runs", "replay", "last", "--check").stderr


def test_the_search_by_meaning_runs_on_the_embedder(cli, model, encoders):
    assert len(cli("learn", "run", write("embeddings")).stdout.split("\n\n")) == 2 and encoders.seen


@pytest.mark.parametrize("knows", [True, False])
def test_the_project_is_done_only_when_it_beats_the_baseline(cli, model, knows):
    lines = ((folder := write(PROJECT)) / "tasks.jsonl").read_text("utf-8").splitlines()
    right = {task["question"]: task["answer"] for task in map(json.loads, lines)}

    def reply(body):
        is_the_agent = "price_per_hour" in body["messages"][0]["content"]
        return next(right[key] for key in right if key in str(body["messages"])) if knows and is_the_agent else "0"

    model.otherwise = reply
    assert (cli("learn", "run", folder).returncode, done(cli)) == ((0, [PROJECT]) if knows else (1, []))


OWN_TOOL = '''
def deposit(boat: str) -> int:
    """Tell a boat's deposit."""
    return SHOP["boats"][boat]["deposit"]


__tools__ = [deposit]
'''


@pytest.mark.parametrize("question", [[], ["What is the deposit for the Otter?"]])
def test_the_projects_agent_is_offered_the_calculator_and_its_own_tools(cli, model, question):
    model.otherwise = "0"
    cli("learn", "run", write(PROJECT, OWN_TOOL), *question)
    offered = {
        frozenset(tool["function"]["name"] for tool in body["tools"]) for body in model.requests if "tools" in body
    }
    assert offered == {frozenset(["calculator", "deposit"])}
    assert len(model.requests) == (1 if question else 40)


@pytest.mark.parametrize("language", ["en", "zh-Hans"])
def test_a_project_that_searches_before_it_asks_the_model_passes(cli, configure, language):
    configure(PLAYGROUND_LANG=language)
    found = 'str([facts for name, facts in SHOP["boats"].items() if name in task])'
    searching = ANSWERS[PROJECT]["solution"].replace("system(INSTRUCTION)", f"system({found})")
    assert cli("learn", "check", write(PROJECT, searching)).returncode == 0


def test_chinese_names_that_reach_the_model_as_codes_get_their_own_hint(cli, configure):
    configure(PLAYGROUND_LANG="zh-Hans")
    result = cli("learn", "check", write(PROJECT, ANSWERS[PROJECT]["solution"].replace(", ensure_ascii=False", "")))
    assert result.returncode == 1 and "请给它加上 ensure_ascii=False" in result.stdout


def test_the_form_of_a_date_may_be_named_in_words(cli):
    in_words = ANSWERS["tool"]["solution"].replace("YYYY-MM-DD", "year-month-day")
    assert cli("learn", "check", write("tool", in_words)).returncode == 0
