import json

import pytest

from benchmarks import make_suites
from lab.evaluation.task_file import SUITES, read_tasks
from lab.papers.catalog import PAPERS, recorded
from lab.papers.reproduction import DOCUMENTS
from tests.support import ROOT


def test_without_a_model_it_shows_the_recorded_result_and_downloads_nothing(cli, services):
    assert all(name in cli("reproduce").stdout for name in PAPERS)
    for name, paper in PAPERS.items():
        result = cli("reproduce", name)
        assert result.returncode == 0 and "nothing was run" in result.stderr
        last = recorded().of(paper).rows[-1]
        assert last.row == name and f"({last.correct}/{last.tasks})" in result.stdout
    assert services.seen == []
    assert json.loads(cli("reproduce", "PAL", "--json").stdout)["recorded"]["agents"][-1]["row"] == "code"


def test_it_says_the_cost_and_then_shows_both_results(model, cli, configure):
    configure(LLM_PRICE_INPUT=1, LLM_PRICE_OUTPUT=2)
    first = read_tasks("large-numbers")[0]
    model.otherwise = lambda body: f"Final answer: {first.answer if 'writing Python' in str(body) else 1}"
    result = cli("reproduce", "code", "--limit", 2)
    assert all(text in result.stderr for text in ("40 points", "2 tasks", "generated", "cost at most"))
    _, own = result.stdout.split("Your run, on scripted")
    assert all(text in own for text in ("0% (0/2)", "50% (1/2)", "95% interval", "5007"))


@pytest.mark.parametrize("name", PAPERS)
def test_every_experiment_runs(model, cli, encoders, name):
    structured = {"steps": ["Answer."], "critique": "", "approved": True}
    model.otherwise = lambda body: structured if "response_format" in body else "Final answer: 1"
    result = json.loads(cli("reproduce", name, "--limit", 1, "--json").stdout)
    assert {row["row"] for row in result["agents"]} == {"direct", name, *PAPERS[name].controls}
    assert result["agents"][-1]["against"] == result["recorded"]["agents"][0]["row"] == PAPERS[name].baseline
    assert not any(row["errors"] for row in result["agents"]) and result["estimate"]["tokens"] > 0


def test_a_public_set_comes_from_the_users_file(model, cli, tmp_path):
    (tmp_path / "mine.csv").write_text("question,answer\nWho?,Ada\n", encoding="utf-8")
    model.otherwise = "Final answer: Ada"
    assert json.loads(cli("reproduce", "vote", "--tasks", "mine.csv", "--json").stdout)["agents"][1]["correct"] == 1
    assert "need documents" in cli("reproduce", "react", "--tasks", "mine.csv").stderr
    assert "Choose from: react, plan" in cli("reproduce", "nothing").stderr


def test_the_generated_suites_are_what_their_generator_writes(tmp_path, monkeypatch):
    monkeypatch.setattr(make_suites, "SUITES", tmp_path)
    monkeypatch.setattr(make_suites, "DOCUMENTS", tmp_path / DOCUMENTS.name)
    make_suites.main()
    shipped = {
        file.name: file.read_text(encoding="utf-8")
        for file in [*SUITES.iterdir(), DOCUMENTS]
        if (tmp_path / file.name).exists()
    }
    assert len(shipped) == 7 and shipped == {name: (tmp_path / name).read_text(encoding="utf-8") for name in shipped}


def test_the_readme_has_the_recorded_figures():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for one in recorded().comparisons:
        baseline, own = one.rows[0], one.rows[-1]
        cells = (
            f"{own.tasks} of {one.tasks}" + r" \*" * (not one.unseen),
            f"{baseline.accuracy:.0%} → {own.accuracy:.0%}",
            one.gain,
            f"{one.cost:.1f} times",
        )
        assert any(line.startswith(f"| `{one.agent}` ") and " | ".join(cells) in line for line in readme.splitlines())
