"""`runs ...`: the stored runs."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from console.commands.options import RunId, Verbose
from runtime import clock, environment, terminal
from runtime.command_line import AsJson
from runtime.errors import PlaygroundError
from runtime.i18n import t
from runtime.text import one_line

if TYPE_CHECKING:
    from runtime.run_store import RunStore

app = Typer(help="Look at stored runs, and replay them.")


def _store() -> "RunStore":
    from runtime.run_store import RunStore

    return RunStore(environment.home())


@app.command("list")
def list_runs(
    limit: Annotated[int | None, Option("--limit", min=1, help="How many (default 20; with --json, all).")] = None,
    as_json: AsJson = False,
) -> None:
    """List the latest runs."""
    from runtime.run_store import summarise

    paths, runs = _store().paths(), []
    shown = paths[: limit or (None if as_json else 20)]
    for path in shown:
        try:
            runs.append(summarise(path))
        except PlaygroundError as error:
            terminal.warn(str(error))
    if as_json:
        terminal.show_json([asdict(run) for run in runs])
    elif not runs:
        terminal.say(t("There are no runs yet. Run an agent first."))
    else:
        rows = [
            (
                run.run_id,
                clock.local_time(run.started_at),
                run.agent,
                run.stop_reason or t("unfinished"),
                one_line(run.task, 60),
            )
            for run in runs
        ]
        terminal.show_table([t("Run"), t("Started"), t("Agent"), t("Stop reason"), t("Task")], rows)
        if len(shown) < len(paths):
            terminal.say(t("{count} older runs are not shown; --limit shows more.", count=len(paths) - len(shown)))


@app.command()
def show(run: RunId, verbose: Verbose = False, as_json: AsJson = False) -> None:
    """Show what happened in a run."""
    from console.inspection import show_run

    show_run(_store().open(run), verbose=verbose, as_json=as_json)


@app.command()
def replay(run: RunId, verbose: Verbose = False, as_json: AsJson = False) -> int:
    """Run the agent again on the recorded replies and results."""
    from console.running import watch
    from lab import replay

    recording = _store().open(run)
    terminal.say(
        t("Replaying run {id} from its recording. No model or tool is called.", id=recording.start.run_id), "dim"
    )
    return watch(lambda trace: replay.replay(recording, listeners=[trace]), verbose=verbose, as_json=as_json)


@app.command()
def delete(runs: Annotated[list[str], Argument(metavar="ID...", help="The runs to delete.")]) -> None:
    """Delete runs."""
    terminal.say(t("Deleted: {ids}", ids=" ".join(_store().delete(runs))))
