"""`new`, `test` and `prompts ...`: starting on work of one's own."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from agent.registry import AGENTS
from console.commands.options import Plugins
from console.invocation import as_started, as_typed
from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.command_line import AsJson
from runtime.text.strings import one_line

app = Typer()
prompts_app = Typer(help="Read the prompts, and copy them to change them.")

Folder = Annotated[Path, Argument(metavar="DIR", help="The folder.")]


@app.command()
def new(
    folder: Folder,
    kind: Annotated[
        Literal["agent", "support"], Option("--kind", help="support is an agent that talks, and acts in a world.")
    ] = "agent",
) -> None:
    """Write a small project: an agent, a tool, prompts, tasks and a test."""
    from lab.projects.new import new_project

    screen.show_result("\n".join(map(str, written := new_project(folder, kind))))
    tasks = next(path for path in written if path.stem == "tasks")
    screen.say(t("Test it with no model, measure it, or find it in the menu:"))
    plugin = f"--plugin {as_typed(folder)}"
    for command in (f"test {as_typed(folder)}", f"eval {as_typed(tasks)} {plugin}", plugin):
        screen.say("  " + as_started(f"playground {command}"))
    screen.say(t("A plugin runs with your rights, outside any sandbox. Load only code that you trust."), "dim")


@app.command("test")
def run_project_tests(folder: Folder, as_json: AsJson = False) -> int:
    """Run the tests of a project."""
    from lab.projects.new import run_tests

    screen.reserve_output_for_results()
    results = list(run_tests(folder))
    if as_json:
        screen.show_json([{"name": name, "passed": error is None, "error": error} for name, error in results])
    else:
        for name, error in results:
            screen.show_result(f"[{t('fail')}] {name}: {error}" if error else f"[{t('pass')}] {name}")
    return int(not results or any(error for _, error in results))


@prompts_app.command("list")
def list_prompts(plugins: Plugins = None, as_json: AsJson = False) -> None:
    """List the prompts that --prompts can replace."""
    from lab.projects.prompts import known_prompts, placeholders
    from runtime.context import read_prompt

    texts = {name: read_prompt(path) for name, path in known_prompts().items()}
    if as_json:
        screen.show_json(
            [{"name": name, "placeholders": placeholders(text), "text": text} for name, text in texts.items()]
        )
    else:
        rows = [(name, " ".join(placeholders(text)), one_line(text, 70)) for name, text in texts.items()]
        screen.show_table([t("Prompt"), t("Placeholders"), t("It begins")], rows)


@prompts_app.command()
def show(name: Annotated[str, Argument(metavar="NAME", help="A prompt's name.")], plugins: Plugins = None) -> None:
    """Print one prompt."""
    from lab.projects.prompts import find_prompt
    from runtime.context import read_prompt

    screen.show_result(read_prompt(find_prompt(name)))


@prompts_app.command()
def copy(
    folder: Folder,
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="The prompts; by default all.")] = None,
    plugins: Plugins = None,
) -> None:
    """Copy prompts into a folder of your own. No file there is replaced."""
    from lab.projects.prompts import copy_prompts

    written, kept = copy_prompts(folder, names or ())
    for path in kept:
        screen.say(t("{path} is there already, and is kept.", path=path), "dim")
    for path in written:
        screen.show_result(str(path))
    agent = written[0].stem if len(written) == 1 and written[0].stem in AGENTS else "react"
    command = as_started(
        f"playground eval {t('starter-en')} --agents {agent} --prompts {as_typed(folder)} --against {agent}"
    )
    screen.say(t("Edit a file, and then test your change: {command}", command=command))
