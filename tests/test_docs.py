import ast
import re
import shlex
import subprocess
import sys
import tomllib
from pkgutil import resolve_name

import pytest

from course.lessons.lesson_file import read_lesson
from llm.backends.embedded.catalog import EVERYDAY_SCORE
from tests.support import ROOT
from tests.support.model import calculate

PAGES = {page: page.read_text(encoding="utf-8") for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLES = [code for text in PAGES.values() for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL)]


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_a_python_example_runs(code, model):
    model.otherwise = "an answer"
    exec(code, names := {"__name__": __name__})
    assert names["response"].ok


def recipe(language, page="recipes.md", which=0):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / "docs" / page], re.DOTALL)[which]


def test_the_recipe_for_a_provider_needs_one_entry_and_nothing_else(model, configure):
    entry = recipe("py").replace("http://127.0.0.1:9000", model.url)
    code = f"from runtime.sources.providers import *\nPRESETS['campus'] = {entry}\nimport main\nmain.main()"

    def playground(*arguments, typed=""):
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.run(command, input=typed, capture_output=True, text=True, check=True)

    configure(PYTHONPATH=ROOT, LLM_BASE_URL=None, LLM_MODEL=None, LLM_API_KEY=None)
    configure(LLM_PROVIDER="campus", CAMPUS_API_KEY="campus-secret")
    model.script("The key is campus-secret.")
    assert playground("run", "direct", "Hi").stdout == "The key is [hidden].\n"
    assert (model.seen[0].headers["authorization"], model.requests[0]["model"]) == (
        "Bearer campus-secret",
        "campus-chat",
    )
    assert "Our university's server (CAMPUS_API_KEY is set)" in playground("setup", typed="0\n").stderr


def test_the_lesson_in_the_teachers_guide_can_be_taken_and_forked(cli, model, tmp_path):
    model.script(calculate("1/3"), "One third.", "About a third.")
    cli("run", "react", "What is 1/3?", "--tools", "calculator")
    cli("learn", "new", "last", "lessons")
    (file := tmp_path / "lessons" / "lesson-1.toml").write_text(recipe("toml", "teaching.md", -1), encoding="utf-8")
    assert "You were right" in cli("learn", "lessons", typed="2\n").stderr
    assert cli(*shlex.split(read_lesson(file).fork_command)[1:]).stdout == "About a third.\n"


def test_the_guide_names_functions_that_exist():
    named = re.findall(r"\| `([\w/]+)\.py` \| `([\w.]+)` \|", PAGES[ROOT / "docs" / "guide.md"])
    assert len(named) > 10
    for file, function in named:
        module = file.replace("/", ".")
        assert resolve_name(f"{module}:{function}").__module__ == module


def test_every_public_name_is_where_the_manual_says():
    table = PAGES[ROOT / "docs" / "architecture.md"].partition("| Module | Names |")[2].partition("\n\n")[0]
    for row in table.splitlines()[2:]:
        modules, names = (re.findall(r"`([\w.]+)", cell) for cell in row.split("|")[1:3])
        owners = [resolve_name(module) for module in modules]
        owners += [getattr(module, name) for module in owners for name in names if hasattr(module, name)]
        assert [name for name in names if not any(hasattr(owner, name) for owner in owners)] == []


def test_no_folder_has_too_many_files_and_each_says_what_it_holds():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["importlinter"][
        "root_packages"
    ]
    for init in (init for package in packages for init in (ROOT / package).rglob("__init__.py")):
        paradigms = set(ROOT.glob("agent/*_agent.py"))  # they stay side by side, as the list that a learner browses
        assert len(set(init.parent.glob("*.py")) - paradigms - {init}) <= 12, init.parent
        assert ast.get_docstring(ast.parse(init.read_text(encoding="utf-8"))), init


def test_the_readme_and_setup_give_the_same_score():
    assert "{} of {} ordinary requests".format(*EVERYDAY_SCORE) in PAGES[ROOT / "README.md"]


def test_links_lead_somewhere():
    def exists(page, link):
        path, _, anchor = link.partition("#")
        if not (target := (page.parent / path).resolve() if path else page).exists() or not anchor:
            return target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
        return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = [(page, link) for page, text in PAGES.items() for link in re.findall(r"\]\(([^):]+)\)", text)]
    assert [(page.name, link) for page, link in links if not exists(page, link)] == []
