import shlex

import pytest

from lab import record_lessons
from lab.lessons.catalog import lessons, recording_path
from lab.replay.calls import models_of, tally_of
from runtime.i18n import LANGUAGES
from tests.support import ROOT
from tests.support.model import calculate


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_lesson_runs_to_its_end_with_no_model_and_no_network(cli, configure, services, home, language):
    configure(PLAYGROUND_LANG=language)
    result = cli("learn", "all", typed="1\n2\n")
    assert len(lessons()) >= 8
    for lesson in lessons():
        assert tally_of(lesson.recording).response.answer in result.stdout
        assert lesson.fork_command in result.stderr
    assert (result.returncode, services.seen, home.exists()) == (0, [], False)


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.name)
def test_a_lesson_fits_its_recording_its_code_and_its_fork(lesson, cli, model):
    recording = lesson.recording
    assert record_lessons.SCENES[lesson.name].as_explained(tally_of(recording).response)
    assert models_of(recording) not in ("", "scripted")
    assert all((ROOT / file).is_file() for file in lesson.code)
    structured = {"critique": "", "approved": True, "final_answer": "forked"}
    model.otherwise = lambda body: structured if "response_format" in body else "forked"
    assert cli(*shlex.split(lesson.fork_command)[1:], typed="c\n").returncode == 0
    assert model.seen[-1].body["model"] == "scripted"


def test_recording_again_keeps_a_run_only_if_the_lesson_still_fits(model, tmp_path, monkeypatch):
    monkeypatch.setattr(record_lessons, "recording_path", lambda name: tmp_path / recording_path(name).name)
    monkeypatch.setattr("rag.rag_store.RagStore.put", lambda *_: 0)
    model.script(calculate("4817*2953"), "14224601", "I guess 7.")
    assert record_lessons.record(["protocol", "react"], tmp_path) == 1
    assert [(tmp_path / f"{name}.jsonl").exists() for name in ("protocol", "react")] == [True, False]
