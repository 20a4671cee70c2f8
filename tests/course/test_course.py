import ast
import json
import re
from pathlib import Path

import pytest

from course.catalog import TO_TRY, units
from course.exercises import starter_files
from course.lessons.catalog import lessons
from course.marking.checks import output_of
from runtime.i18n import LANGUAGES


def listed(cli):
    return {item["name"]: item for item in json.loads(cli("learn", "--json").stdout)}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_unit_is_whole_in_every_language(configure, language):
    configure(PLAYGROUND_LANG=language)
    assert sorted(name for unit in units() for name in unit.lessons) == sorted(lesson.name for lesson in lessons())
    for unit in units():
        written = ast.parse((unit.exercise.folder / "checks.py").read_text("utf-8")).body
        checks = [node.name for node in written if isinstance(node, ast.FunctionDef) and node.name[0] != "_"]
        assert [check.name for check in unit.exercise.checks] == checks
        assert "```text" in unit.explanation and "playground learn check" in unit.assignment
        assert language != "en" or 600 <= len(unit.reading.split()) <= 1600
        texts = [unit.title, unit.exercise.title, *(check.hint for check in unit.exercise.checks)]
        assert language == "en" or all(re.search("[一-鿿]", text) for text in texts)


@pytest.mark.parametrize("language", ["en", "zh-Hans"])
def test_each_readings_program_prints_what_the_reading_says(configure, language):
    configure(PLAYGROUND_LANG=language)
    for unit in units()[:-1]:
        shown = re.search(r"```output\n(.*?)```", unit.reading, re.DOTALL)[1]
        printed, problem = output_of(unit.programs[TO_TRY])
        assert (printed.split(), problem) == (shown.split(), ""), unit.name


@pytest.mark.parametrize("language", ["zh-Hans", "zh-Hant"])
def test_a_chinese_starter_has_chinese_comments_and_the_same_code(configure, language):
    def code_of(source):
        return re.sub(r'(?m)^ *""".*?"""$|# .*', "", re.sub(r'(?sm)^ +""".*?"""', "", source))

    configure(PLAYGROUND_LANG=language)
    for unit in units():
        starter = starter_files(unit)["exercise.py"]
        assert code_of(starter) == code_of((unit.exercise.folder / "starter.py").read_text("utf-8"))
        assert not re.search(r'(?m)(^ *"""|# )[A-Za-z`][ -~]{10,}$', starter), unit.name


def test_progress_moves_on_and_is_the_same_in_every_language(cli, configure):
    assert {item["kind"] for item in listed(cli).values()} == {"unit", "lesson", "exercise"}
    assert "playground learn unit-1" in cli("learn").stderr
    assert "A model is a function" in cli("learn", "next", typed="1\n").stdout
    configure(PLAYGROUND_LANG="zh-Hans")
    assert [name for name, item in listed(cli).items() if item["done"]] == ["messages"]
    assert "playground learn conversation" in cli("learn").stderr


@pytest.mark.parametrize(("stored", "said"), [("{", "is damaged"), ('{"version": 9}', "newer")])
def test_progress_that_cannot_be_read_is_named_and_left_alone(cli, home, stored, said):
    home.mkdir()
    (home / "course.json").write_text(stored, encoding="utf-8")
    assert said in cli("learn").stderr
    assert "progress was not saved" in cli("learn", "react").stderr
    assert (home / "course.json").read_text(encoding="utf-8") == stored


def test_the_exported_pages_hold_the_whole_course_and_load_nothing(cli):
    for _ in range(2):  # an earlier export may be replaced
        assert cli("learn", "export", "-o", "site").returncode == 0
    pages = {page.name: page.read_text("utf-8") for page in Path("site").iterdir()}
    assert len(pages) == len(LANGUAGES) * (len(units()) + 2)
    for html in pages.values():
        assert not re.search(r"<(script|link|img)\b", html)
        assert set(re.findall(r'href="(?!https:)([^"#]+)', html)) <= set(pages)
    assert "desk lamp" in pages["unit-3.html"] and 'type="radio"' in pages["unit-3.html"]
    assert "最暢銷" in pages["unit-3.zh-Hant.html"]


def test_an_export_does_not_replace_someone_elses_page(cli):
    Path("index.html").write_text("mine", encoding="utf-8")
    assert (cli("learn", "export", "-o", ".").returncode, Path("index.html").read_text(encoding="utf-8")) == (2, "mine")


def test_a_unit_that_does_not_exist_is_answered_with_the_units(cli):
    result = cli("learn", "unit-99")
    assert result.returncode == 2 and "unit-15, final" in result.stderr


def test_no_two_parts_of_the_course_share_a_name(cli):
    assert len(listed(cli)) == len(json.loads(cli("learn", "--json").stdout))
