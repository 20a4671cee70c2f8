"""`sessions list`, `files` and `reset`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from runtime import clock
from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.command_line import AsJson, Yes, confirm_loss

if TYPE_CHECKING:
    from agent.core.session import Session

app = Typer(help="List sessions, see their files, and reset them.")

Name = Annotated[str, Argument(metavar="SESSION", help="The session's name.")]


@app.command("list")
def list_sessions(as_json: AsJson = False) -> None:
    """List the sessions."""
    from agent.core.session import all_sessions

    sessions = all_sessions()
    if as_json:
        screen.show_json(list(map(asdict, sessions)))
    elif not sessions:
        screen.say(t("No sessions yet. `playground chat` starts one."))
    else:
        rows = [(s.id, s.turns, s.memories, s.files, s.last_used and clock.local_time(s.last_used)) for s in sessions]
        screen.show_table([t("Session"), t("Turns"), t("Memories"), t("Files"), t("Last used")], rows)


@app.command()
def files(session: Name, as_json: AsJson = False) -> None:
    """List the files in a session's workspace."""
    from agent.core.session import Session

    found = Session(session).require()
    screen.show_json(list(map(asdict, found.files()))) if as_json else show_files(found)


@app.command()
def reset(
    session: Name,
    runs: Annotated[bool, Option("--runs", help="Also delete its runs.")] = False,
    yes: Yes = False,
) -> None:
    """Remove a session's conversations, memories, persona and files."""
    from agent.core.session import Session
    from runtime.threads import run_blocking

    found = Session(session).require()
    if confirm_loss(t("Remove the conversations, memories, persona and files of {name}?", name=found.name), yes=yes):
        run_blocking(found.reset(runs=runs))
        screen.say(t("Cleared.") if runs else t("Cleared. Its runs are kept; --runs deletes those too."))


def show_files(session: "Session") -> None:
    if not (listed := session.files()):
        screen.say(t("The workspace is empty."))
        return
    screen.show_table([t("File"), t("Bytes")], [(file.path, f"{file.size:,}") for file in listed])
    screen.say(t("They are in {path}", path=session.workspace.root), "dim")
