"""`users ...`, `mark` and `hand-in`: running a class."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from console.commands import options
from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.command_line import AsJson, Kb, Yes, confirm_loss, expanded

app = Typer()
users_app = Typer(help="The accounts of a class, with their budgets.")

Name = Annotated[str, Argument(metavar="NAME", help="The person's name.")]
Tokens = Annotated[str | None, Option("--max-tokens", metavar="N", help="The most tokens in all, or none.")]
Cost = Annotated[str | None, Option("--max-cost", metavar="AMOUNT", help="The most money in all, or none.")]
Url = Annotated[str, Option("--url", help="The server's address, for the sign-in link.")]
_USUAL_URL = "http://127.0.0.1:8090"


@users_app.command()
def add(
    name: Name, max_cost: Cost = None, max_tokens: Tokens = None, url: Url = _USUAL_URL, as_json: AsJson = False
) -> None:
    """Make an account, and show its token once."""
    from console.course import users
    from course.classroom import accounts

    budget: Any = users.budget_in(max_tokens, max_cost)
    url = users.checked_url(url)
    users.show_tokens(accounts.add([(name, accounts.Spending(**budget))]), url, as_json=as_json)


@users_app.command("import")
def import_roster(
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV file with a column of names.")],
    max_cost: Cost = None,
    max_tokens: Tokens = None,
    url: Url = _USUAL_URL,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Save the tokens as CSV.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make an account for each person in a list."""
    from console.course import users
    from course.classroom.accounts import Spending

    budget: Any = users.budget_in(max_tokens, max_cost)
    users.import_roster(file, Spending(**budget), users.checked_url(url), output, as_json=as_json)


@users_app.command("list")
def list_users(as_json: AsJson = False) -> None:
    """List the accounts, with what they have spent."""
    from console.course import users

    users.show_accounts(as_json=as_json)


@users_app.command()
def budget(name: Name, max_cost: Cost = None, max_tokens: Tokens = None, as_json: AsJson = False) -> None:
    """Change one person's budget."""
    from console.course import users
    from course.classroom import accounts

    accounts.change(accounts.account_called(name), **users.budget_in(max_tokens, max_cost))
    users.show_accounts(as_json=as_json)


@users_app.command()
def token(name: Name, url: Url = _USUAL_URL, as_json: AsJson = False) -> None:
    """Give a person a new token. The old one stops working."""
    from console.course import users
    from course.classroom import accounts

    account, url = accounts.account_called(name), users.checked_url(url)
    users.show_tokens({account.name: accounts.renew_token(account)}, url, as_json=as_json)


@users_app.command()
def remove(name: Name, yes: Yes = False) -> None:
    """Remove a person, with all their data."""
    from course.classroom import accounts

    account = accounts.account_called(name)
    if confirm_loss(t("Remove {name}, with all their data?", name=account.name), yes=yes):
        accounts.remove(account)
        screen.say(t("{name} is removed.", name=account.name))


@users_app.command("class")
def whole_class(
    max_cost: Cost = None,
    max_tokens: Tokens = None,
    models: Annotated[
        str | None,
        Option("--models", metavar="A,B", help="The models or profiles to allow beside the configured ones."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show or change the budget and the models of the whole class."""
    from console.course import users
    from course.classroom import accounts

    allowed = {} if models is None else {"models": options.names(models)}
    accounts.change_classroom(**users.budget_in(max_tokens, max_cost), **allowed)
    users.show_class(as_json=as_json)


@users_app.command()
def share(
    kb: Annotated[str | None, Option("--kb", help="The knowledge base to share.")] = None,
    tasks: Annotated[Path | None, Option("--tasks", metavar="FILE", help="The file of tasks to share.")] = None,
    stop: Annotated[bool, Option("--stop", help="Stop sharing it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Let every account read a knowledge base or a file of tasks."""
    from console.course import users

    users.share(kb, tasks, stop=stop)
    users.show_class(as_json=as_json)


@app.command()
def mark(
    what: Annotated[
        str, Argument(metavar="WHAT", help="A file of tasks, an exercise's name, or the folder of your own exercise.")
    ],
    folders: Annotated[
        list[str] | None, Argument(metavar="[FOLDER]...", help="Folders or zip files; by default what was handed in.")
    ] = None,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")] = Path("marks"),
    tools: options.Tools = None,
    approve: options.Approve = None,
    model: options.ModelOrProfile = None,
    kb: Kb = "default",
    max_calls: options.MaxCalls = None,
    max_tokens: options.MaxTokens = None,
    max_seconds: options.MaxSeconds = None,
    max_cost: options.MaxCost = None,
    total_tokens: options.TotalTokens = None,
    total_cost: options.TotalCost = None,
    plugins: options.Plugins = None,
    yes: options.Unconfined = False,
    as_json: AsJson = False,
) -> None:
    """Mark students' work, each apart from the others."""
    from agent.core.budget import Budget
    from console.course import marking
    from console.experiments import Design, variants_of

    design = Design(
        variants_of(None, model, None, None),
        options.agent_options(tools, None, None, kb, None, None, None),
        Budget(max_calls, max_tokens, max_seconds, max_cost),
        total_tokens=total_tokens,
        total_cost=total_cost,
    )
    marking.mark(what, list(map(Path, expanded(folders or []))), design, output, yes=yes, as_json=as_json)


@app.command("hand-in")
def hand_in(
    path: Annotated[Path, Argument(metavar="PATH", help="A folder, a zip file or a Python file.")] = Path(),
    what: Annotated[
        str | None, Option("--as", metavar="NAME", help="The name of the work, if it is no exercise.")
    ] = None,
) -> None:
    """Hand your work in to the class server."""
    from console.course import class_server

    class_server.hand_in(path, what)
