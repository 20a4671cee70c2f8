import shlex
from contextvars import copy_context
from pathlib import Path

import pytest

from course import record_lessons
from course.catalog import units
from course.lessons.catalog import find_lesson, lessons
from course.lessons.scenes import SCENES
from lab.replay.calls import models_of, tally_of
from llm.backends.embedded.catalog import DEFAULT
from runtime.i18n import LANGUAGES
from tests.support import ROOT
from tests.support.model import calculate

MINE = '[en]\ntitle = "Mine"\nquestion = "which?"\nchoices = ["A", "B"]\nanswer = 2\n'


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_lesson_runs_to_its_end_with_no_model_and_no_network(cli, configure, services, language):
    configure(PLAYGROUND_LANG=language)
    result = cli("learn", "all", typed="1\n2\n")
    for lesson in lessons():
        assert tally_of(lesson.recording).response.answer in result.stdout
        assert lesson.fork_command in result.stderr
        assert len(lesson.texts.why_not) == len(lesson.texts.choices) - 1
    assert (result.returncode, services.seen) == (0, [])


def test_the_lessons_are_numbered_in_the_order_of_the_course():
    taught = [name for unit in units() for name in unit.lessons]
    assert [find_lesson(str(number)).name for number in range(1, len(SCENES) + 1)] == taught


@pytest.mark.parametrize("language", ["en", "zh-Hans"])
@pytest.mark.parametrize("name", SCENES)
def test_a_lesson_fits_its_recording_its_code_and_its_fork(name, language, cli, model, configure):
    configure(PLAYGROUND_LANG=language)
    recording, scene = (lesson := find_lesson(name)).recording, SCENES[name]
    assert scene.as_explained(tally_of(recording).response)
    assert recording.start.task == (scene.english if language == "en" else scene.chinese)
    assert models_of(recording) == DEFAULT.name
    assert all((ROOT / file).is_file() for file in lesson.texts.code)
    structured = {"steps": ["Add."], "critique": "", "approved": True, "final_answer": "forked"}
    model.otherwise = lambda body: structured if "response_format" in body else "10 + 14 = 24"
    result = cli(*shlex.split(lesson.fork_command)[1:], typed="c\n")
    assert (result.returncode, model.seen[-1].body["model"]) == (0, "scripted"), result.stderr
    assert "The agent has changed" not in result.stderr, "record this lesson again"


def test_a_wrong_prediction_is_told_that_it_was_wrong_and_why(cli):
    texts = find_lesson("protocol").texts
    said = " ".join(cli("learn", "protocol", typed="3\n").stderr.split())
    assert f"Your prediction was wrong: {texts.choices[2]} {texts.why_not[1]}" in said
    assert "was wrong" not in cli("learn", "protocol", typed="2\n").stderr


def test_a_teacher_makes_lessons_from_runs_and_plays_the_folder_or_one_file(cli, model, configure):
    for task in ('Say "hi" \\ [bold]', "你好"):
        model.script(f"Reply to {task}")
        cli("run", "direct", task)
        assert cli("learn", "new", "last", "week 1").returncode == 0
    configure(PLAYGROUND_LANG="zh-Hant")  # a lesson in one language serves every reader
    assert cli("learn", "week 1", typed="1\n1\n").stdout == 'Reply to Say "hi" \\ [bold]\nReply to 你好\n'
    assert cli("learn", "week 1/lesson-2.toml").stdout == "Reply to 你好\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (MINE.replace("answer = 2", "answer = 3"), "counting from 1"),
        (MINE + 'why_not = ["x", "y"]', "one text for each wrong choice"),
        (MINE + 'titel = "x"', "titel"),
        (MINE.replace('"Mine"', "“Mine”"), "curly quotes"),
        ("order = 1", "[en]"),
        ("version = 2\n" + MINE, "newer"),
        (MINE, "mine.jsonl, is missing"),
    ],
)
def test_a_faulty_lesson_is_refused_with_its_cause(cli, text, said):
    Path("mine.toml").write_text(text, encoding="utf-8")
    result = cli("learn", "mine.toml")
    assert result.returncode and said in result.stderr, result.stderr


def test_recording_again_keeps_a_run_only_if_the_lesson_still_fits(model, tmp_path, monkeypatch):
    monkeypatch.setattr(record_lessons, "SHIPPED", tmp_path)
    model.script(calculate("4817*2953"), "14224601", {"steps": ["Guess."]}, "7", "I guess 7.")
    assert [copy_context().run(record_lessons.record, name, tmp_path) for name in ("protocol.zh", "plan")] == [
        True,
        False,
    ]
    assert [file.name for file in tmp_path.glob("*.jsonl")] == ["protocol.zh.jsonl"]
