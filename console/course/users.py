"""Showing accounts and tokens, and the budgets and sharing of a class."""

import os
import shutil
from dataclasses import asdict
from pathlib import Path

from course.classroom import accounts
from course.classroom.accounts import Spending
from course.classroom.allowance import allowed_models, cannot_count_money
from course.classroom.roster import read_roster
from lab.evaluation.task_file import read_tasks
from runtime.errors import NotFound, UsageError
from runtime.i18n import t
from runtime.settings import web_address
from runtime.terminal import screen
from runtime.text.spreadsheet import as_csv
from runtime.text.strings import as_keyword, money


def budget_in(max_tokens: str | None, max_cost: str | None) -> dict[str, float | None]:
    """Only what was given. `none` takes a limit away."""
    found: dict[str, float | None] = {}
    for name, typed, kind in (("max_tokens", max_tokens, int), ("max_cost", max_cost, float)):
        try:
            if typed is not None:
                found[name] = None if as_keyword(typed) == "none" else kind(typed)
            if not 0 <= (found.get(name) or 0) < 10**15:
                raise ValueError
        except ValueError:
            raise UsageError(t("--{name} takes a number, or none.", name=name.replace("_", "-"))) from None
    if found.get("max_cost") is not None and cannot_count_money():
        screen.warn(t("Set LLM_PRICE_INPUT and LLM_PRICE_OUTPUT, or the server refuses calls with a budget in money."))
    return found


def checked_url(url: str) -> str:
    try:
        return web_address(url)
    except ValueError as error:
        raise UsageError(f"--url: {error}") from None


def import_roster(file: Path, usual: Spending, url: str, output: Path | None, *, as_json: bool) -> None:
    """Those who have an account keep it, so a list that has grown can be imported again."""
    known = {account.name.casefold() for account in accounts.accounts()}
    people = read_roster(file, usual)
    new = [person for person in people if person[0].casefold() not in known]
    if output and output.exists():
        raise UsageError(t("{path} is there already. Give another name.", path=output))
    with accounts.owners_database().write():  # no account is made if its token cannot be saved
        tokens = accounts.add(new)
        if output:
            with open(output, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as saved:
                saved.write(as_csv([["name", "token", "link"], *_lines(tokens, url)]))
    screen.say(t("New accounts: {new}. There already: {old}.", new=len(new), old=len(people) - len(new)))
    if as_json:
        screen.show_json([dict(zip(("name", "token", "link"), line, strict=True)) for line in _lines(tokens, url)])
    elif output:
        screen.say(t("Saved to {path}.", path=output))
    else:
        show_tokens(tokens, url, as_json=False)


def show_tokens(tokens: dict[str, str], url: str, *, as_json: bool) -> None:
    for name, token, link in _lines(tokens, url):
        if as_json:
            screen.show_json({"name": name, "token": token, "link": link})
        else:
            screen.show_result(f"{name}\t{token}\t{link}")
    screen.say(t("A token is shown only now. Give each person their own."), "dim")


def _lines(tokens: dict[str, str], url: str) -> list[list[str]]:
    return [[name, token, f"{url}/#token={token}"] for name, token in tokens.items()]


def show_accounts(*, as_json: bool) -> None:
    listed = accounts.accounts()
    if as_json:
        screen.show_json(list(map(asdict, listed)))
    else:
        rows = [*([one.name, *_spent(one)] for one in listed), [t("In all"), *_spent(accounts.classroom())]]
        screen.show_table([t("Student"), t("Tokens"), t("Cost")], rows)


def _spent(one: Spending) -> list[str]:
    tokens = f"{one.tokens:,}" + ("" if one.max_tokens is None else f" / {one.max_tokens:,}")
    return [tokens, money(one.cost) + ("" if one.max_cost is None else f" / {money(one.max_cost)}")]


def show_class(*, as_json: bool) -> None:
    room, tasks = accounts.classroom(), sorted(file.name for file in accounts.shared_tasks().glob("*"))
    if as_json:
        screen.show_json(asdict(room) | {"models": allowed_models(), "shared_tasks": tasks})
        return
    listed = [", ".join(names) for names in (allowed_models(), room.shared_kbs, tasks)]
    headings = [t("Tokens"), t("Cost"), t("Model"), t("Knowledge base"), t("Tasks")]
    screen.show_table(headings, [[*_spent(room), *listed]])


def share(kb: str | None, tasks: Path | None, *, stop: bool) -> None:
    from rag.rag_store import get_rag_store

    if kb:
        if not stop and kb not in get_rag_store().names():
            raise NotFound(get_rag_store().how_to_fill(kb))
        others = [name for name in accounts.classroom().shared_kbs if name != kb]
        accounts.change_classroom(shared_kbs=others + [kb] * (not stop))
    if tasks and stop:
        (accounts.shared_tasks() / tasks.name).unlink(missing_ok=True)
    elif tasks:
        read_tasks(str(tasks.absolute()), screen.warn)
        accounts.shared_tasks().mkdir(parents=True, exist_ok=True)
        shutil.copyfile(tasks, accounts.shared_tasks() / tasks.name)
