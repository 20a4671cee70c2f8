"""`learn ...`: the course."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer
from typer.core import TyperGroup

from console.commands.options import ModelOrProfile, RunId, TotalCost, TotalTokens, Verbose
from console.commands.runs import open_run
from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.command_line import AsJson
from runtime.terminal.line_input import at_terminal


class _TakesAnyName(TyperGroup):
    """`learn react` is short for `learn take react`."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        return super().resolve_command(ctx, args if args[0] in self.commands else ["take", *args])


app = Typer(cls=_TakesAnyName, help="Take the course. Its lessons and checks need no key and no download.")

Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of the exercise.")]


@app.callback(invoke_without_command=True)
def learn(ctx: Context, as_json: AsJson = False) -> None:
    if ctx.invoked_subcommand is not None:
        return
    from console.course.overview import show_progress
    from console.menus.course_menu import course_menu

    course_menu() if at_terminal() and not as_json else show_progress(as_json=as_json)


@app.command()
def take(
    name: Annotated[
        str, Argument(metavar="NAME", help="A unit, a lesson, an exercise, next, all, or a lesson's path.")
    ],
) -> None:
    """Take one part of the course. The word take may be left out."""
    from console.course import overview

    overview.take(name)


@app.command()
def start(name: Annotated[str, Argument(metavar="NAME", help="An exercise, or its unit.")], folder: Folder) -> None:
    """Write the starter file of an exercise."""
    from console.course import exercises
    from course.catalog import find_unit

    exercises.start(find_unit(name), folder)


@app.command()
def check(folder: Folder = Path(), as_json: AsJson = False) -> int:
    """Test your exercise, with no model, network or key."""
    from console.course import exercises

    return exercises.check(_folder_of(folder), as_json=as_json)


@app.command()
def run(
    folder: Folder = Path(),
    task: Annotated[str | None, Argument(metavar="[TASK]", help="Use this in place of the exercise's example.")] = None,
    model: ModelOrProfile = None,
    verbose: Verbose = False,
    total_tokens: TotalTokens = 1_000_000,
    total_cost: TotalCost = None,
) -> int:
    """Run your exercise on a real model."""
    from console.course import exercises
    from console.running import spending_at_most

    with spending_at_most(total_tokens, total_cost):
        return exercises.run(_folder_of(folder), task, model, total_tokens, total_cost, verbose=verbose)


@app.command()
def new(run: RunId, folder: Annotated[Path, Argument(metavar="DIR", help="The folder to write.")]) -> None:
    """Make a lesson of your own from a run."""
    from console.course.paging import show_command
    from course.lessons.drafting import draft_lesson

    screen.show_result(str(file := draft_lesson(open_run(run), folder)))
    screen.say(t("The recording beside it holds all that the run saw, so read it before you share it."))
    show_command(t("Write your own question into that file. Then try it:"), f'playground learn "{file}"')


@app.command()
def export(output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")]) -> None:
    """Write the course as web pages that work offline."""
    from course.pages import write_pages

    screen.say(t("Saved to {path}.", path=write_pages(output)))


def _folder_of(path: Path) -> Path:
    return path.parent if path.is_file() else path
