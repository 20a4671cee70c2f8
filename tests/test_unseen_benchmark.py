import asyncio
import json

import pytest

from benchmarks import unseen


def test_it_goes_on_where_it_stopped_shares_the_baseline_and_keeps_no_words(model, tmp_path, monkeypatch):
    monkeypatch.setattr(unseen, "RESULTS", tmp_path / "results.jsonl")
    tasks = [{"id": f"t{number}", "question": f"Riddle {number}?", "answer": "7"} for number in range(3)]
    (tmp_path / "gsm-hard.jsonl").write_text("\n".join(map(json.dumps, tasks)), encoding="utf-8")
    model.otherwise = lambda body: f"Final answer: {7 if 'tools' in body else 8}"
    react, code = unseen.COMPARISONS[:2]
    for comparison, limit in ((react, 2), (react, None), (code, 1)):
        asyncio.run(unseen.measure(comparison, tmp_path, limit))
    assert len(model.requests) == 7
    assert "3 of 100 tasks: +100 points (-10 to +100); correct 100% against 0%" in unseen.in_words(react)
    assert "Riddle" not in unseen.RESULTS.read_text(encoding="utf-8")


def test_the_interval_of_a_difference_is_even_about_no_difference_and_narrows_with_more_tasks():
    assert unseen.difference_interval(4, 4, 98) == pytest.approx((-0.062, 0.062), abs=0.001)
    assert unseen.difference_interval(2, 0, 5)[0] < 0 < unseen.difference_interval(40, 0, 100)[0]
