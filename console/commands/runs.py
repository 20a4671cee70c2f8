"""`runs ...`: the stored runs."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from console.commands.options import Approve, Latest, Model, Plugins, RunId, Step, Verbose
from runtime import clock
from runtime.errors import PlaygroundError, UsageError
from runtime.i18n import t
from runtime.sources import environment
from runtime.terminal import screen
from runtime.terminal.command_line import AsJson, expanded
from runtime.text.strings import one_line

if TYPE_CHECKING:
    from runtime.record.run_file import Recording
    from runtime.record.run_store import RunStore

app = Typer(help="Inspect, replay, fork and export stored runs.")


def _store() -> "RunStore":
    from runtime.record.run_store import RunStore

    return RunStore(environment.home())


def open_run(reference: str) -> "Recording":
    """The recordings of the lessons count as runs too, so that they can be inspected and forked."""
    from course.lessons.catalog import lesson_of_run

    lesson = lesson_of_run(reference)
    return lesson.recording if lesson else _store().open(reference)


@app.command("list")
def list_runs(limit: Latest = None, as_json: AsJson = False) -> None:
    """List the latest runs."""
    from lab.report.ending import ending_in_words
    from runtime.record.run_store import is_begun, summarise

    paths, runs = _store().paths(), []
    shown = paths[: limit or (None if as_json else 20)]
    for path in filter(is_begun, shown):
        try:
            runs.append(summarise(path))
        except PlaygroundError as error:
            screen.warn(str(error))
    if as_json:
        screen.show_json([asdict(run) for run in runs])
    elif not runs:
        screen.say(t("There are no runs yet. Run an agent first."))
    else:
        rows = [
            (
                run.run_id,
                clock.local_time(run.started_at),
                run.agent,
                ending_in_words(run.stop_reason),
                one_line(run.task, 60),
            )
            for run in runs
        ]
        screen.show_table([t("Run"), t("Started"), t("Agent"), t("Stop reason"), t("Task")], rows)
        if len(shown) < len(paths):
            screen.say(t("{count} older runs are not shown; --limit shows more.", count=len(paths) - len(shown)))


@app.command()
def show(
    run: RunId,
    at: Annotated[
        int | None, Option("--at", metavar="N", help="Show the exact request and reply of model call N.")
    ] = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Draw a run as a tree."""
    from console import inspection

    if at is None:
        inspection.show_run(open_run(run), verbose=verbose, as_json=as_json)
    else:
        inspection.show_call(open_run(run), at, as_json=as_json)


@app.command()
def replay(
    run: RunId,
    check: Annotated[bool, Option("--check", help="Run today's code and prompts on the recorded replies.")] = False,
    plugins: Plugins = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> int:
    """Play a stored run again."""
    from console.running import watch
    from lab.replay import replay

    recording = open_run(run)
    screen.say(
        t("Replaying run {id} from its recording. No model or tool is called.", id=recording.start.run_id), "dim"
    )
    return watch(
        lambda trace: replay.replay(recording, check=check, listeners=[trace]), verbose=verbose, as_json=as_json
    )


@app.command()
def fork(
    run: RunId,
    at: Annotated[int, Option("--at", metavar="N", help="The first model call to make live.")],
    model: Model = None,
    system: Annotated[str | None, Option("--system", metavar="TEXT", help="Use this system prompt instead.")] = None,
    tool_result: Annotated[
        str | None, Option("--tool-result", metavar="TEXT", help="Replace the last tool result before that call.")
    ] = None,
    tool_call: Annotated[
        int | None, Option("--tool-call", metavar="K", help="Which tool call's result to replace, if several ran.")
    ] = None,
    step: Step = False,
    approve: Approve = None,
    plugins: Plugins = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> int:
    """Replay a run up to a model call, then go on live."""
    from console.approving import approver
    from console.configuration.first_start import offer_setup
    from console.running import watch
    from course.lessons.props import set_up_for
    from lab.replay import fork
    from lab.replay.step import StepSeam
    from runtime.terminal.line_input import ask_user

    recording, changes = open_run(run), fork.Changes(model, system, tool_result, tool_call)
    then = StepSeam(ask_user) if step else None
    set_up_for(recording)
    offer_setup()
    return watch(
        lambda trace: fork.fork(recording, at, changes, listeners=[trace], approver=approver(), then=then),
        verbose=verbose,
        as_json=as_json,
    )


@app.command()
def diff(first: RunId, second: RunId, as_json: AsJson = False) -> None:
    """Show where two runs part."""
    from console.inspection import show_difference

    show_difference(open_run(first), open_run(second), as_json=as_json)


@app.command()
def export(
    runs: Annotated[list[str], Argument(metavar="ID...", help="One run, or several to put side by side.")],
    output: Annotated[Path | None, Option("--output", "-o", help="The file to write.")] = None,
    otlp: Annotated[str | None, Option("--otlp", metavar="URL", help="Send the runs to this tracing tool.")] = None,
) -> None:
    """Write one self-contained HTML page, or send OpenTelemetry spans."""
    from lab.report.export import write_page
    from lab.report.spans import send_spans

    if output is None and otlp is None:
        raise UsageError(t("Give -o FILE for a page, or --otlp URL for a tracing tool."))
    recordings = [open_run(run) for run in expanded(runs)]
    if output:
        write_page(recordings, output)
        screen.say(t("Saved to {path}.", path=output))
    if otlp is not None:
        screen.say(t("Spans sent: {count}", count=send_spans(recordings, otlp)))


@app.command()
def delete(runs: Annotated[list[str], Argument(metavar="ID...", help="The runs to delete.")]) -> None:
    """Delete runs."""
    screen.say(t("Deleted: {ids}", ids=" ".join(_store().delete(runs))))
