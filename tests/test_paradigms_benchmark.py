import asyncio
import json
import shutil

import pytest

from benchmarks import paradigms
from lab.evaluation.significance import difference_interval
from lab.evaluation.task_file import SUITES
from lab.papers.catalog import PAPERS, recorded

PLANNED = {one.name: one for one in paradigms.PLANNED}


@pytest.fixture
def own_files(tmp_path, monkeypatch):
    for name in ("VERDICTS", "RECORDED", "CHART"):
        monkeypatch.setattr(paradigms, name, tmp_path / name)


def published():
    return {
        (one["rows"][-1]["row"], one["tasks"]): one
        for one in json.loads(paradigms.RECORDED.read_bytes())["comparisons"]
    }


def test_it_goes_on_where_it_stopped_shares_the_baseline_and_keeps_no_words(model, own_files, tmp_path):
    tasks = [{"id": f"t{number}", "question": f"Riddle {number}?", "answer": "7"} for number in range(3)]
    (tmp_path / "gsm-hard.jsonl").write_text("\n".join(map(json.dumps, tasks)), encoding="utf-8")
    model.otherwise = lambda body: f"Final answer: {7 if 'tools' in body else 8}"
    react, code = PLANNED["react", "GSM-Hard"], PLANNED["code", "GSM-Hard"]
    for planned, limit in ((react, 2), (react, None), (code, 1)):
        asyncio.run(paradigms.measure(planned, tmp_path, limit))
    assert len(model.requests) == 7
    assert paradigms.compared(react).gain == "+100 (-10, +100)"
    assert [row.tasks for row in paradigms.compared(code).rows] == [1, 1]
    assert "Riddle" not in paradigms.VERDICTS.read_text(encoding="utf-8")


def test_a_comparison_is_published_only_with_enough_tasks(model, own_files, tmp_path, monkeypatch):
    monkeypatch.setattr(paradigms, "FEWEST_TASKS", 2)
    shutil.copy(SUITES / "make-24.jsonl", tmp_path / "game24.jsonl")
    model.otherwise, tree = "Final answer: 1", PLANNED["tree", "Game of 24"]
    for limit, expected in ((1, recorded().of(PAPERS["tree"]).rows[0].tasks), (2, 2)):
        asyncio.run(paradigms.measure(tree, tmp_path, limit))
        paradigms.publish()
        assert [(row["row"], row["tasks"]) for row in published()[tree.name]["rows"]] == [
            (row, expected) for row in tree.rows
        ]
    assert published()[tree.name]["unseen"] and published().keys() == PLANNED.keys()


def test_what_is_shipped_is_what_the_kept_verdicts_give():
    assert [(one.agent, one.tasks) for one in recorded().comparisons] == list(PLANNED)
    for planned, one in zip(paradigms.PLANNED, recorded().comparisons, strict=True):
        assert not one.unseen or one == paradigms.compared(planned)
    assert paradigms.CHART.read_text(encoding="utf-8") == paradigms.draw(recorded().comparisons)


def test_the_interval_of_a_difference_is_even_about_no_difference_and_narrows_with_more_tasks():
    assert difference_interval(4, 4, 98) == pytest.approx((-0.062, 0.062), abs=0.001)
    assert difference_interval(2, 0, 5)[0] < 0 < difference_interval(40, 0, 100)[0]
