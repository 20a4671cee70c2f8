"""The numbered menu."""

from contextlib import suppress
from functools import partial

from agent.registry import AGENTS, BASELINE
from console.configuration.first_start import offer_setup
from console.invocation import as_started
from console.menus.task_prompt import ask_task
from runtime.i18n import t
from runtime.sources import environment
from runtime.terminal import screen
from runtime.terminal.line_input import Entry, at_terminal, confirm, run_menu


def main_menu() -> None:
    _welcome()
    agents = [agent for agent in AGENTS.values() if agent.name != BASELINE]
    entries: list[Entry] = [
        *((t(agent.title), partial(_chat if agent.converses else _one_task, agent.name)) for agent in agents),
        (t("Knowledge base: index and search your documents"), _knowledge_base),
        (t("Memory: see and change what Chat remembers"), _memory),
        (t("Lab: compare, evaluate, step, inspect, replay and fork"), _lab),
        (t("Course: lessons and exercises; no key or download needed"), _course),
        (t("Settings: choose a model, or check the set-up"), _settings),
        (t("Web page: all of this in a browser"), _serve),
    ]
    run_menu(lambda: "Agent Playground", entries, t("Exit"))


def _welcome() -> None:
    """Before the menu: a model to choose, and the course."""
    if at_terminal() and (command := as_started("playground")) != "playground":
        screen.say(t("Where a hint says `playground`, type `{command}`.", command=command), "dim")
    offer_setup()
    offered = environment.home() / "cache" / "lessons-offered"
    if not at_terminal() or offered.exists():
        return
    with suppress(OSError, EOFError):
        offered.parent.mkdir(parents=True, exist_ok=True)
        offered.touch()
        if confirm(t("New to agents? The course needs no key and no download. Open it?")):
            _course()


def _one_task(name: str) -> None:
    from console.running import make_agent, run_task, while_the_user_types

    while_the_user_types(agent := make_agent(name, {}))
    if task := ask_task(name):
        run_task(agent, task)


def _chat(agent: str) -> None:
    from console.chat import Chat
    from console.running import make_agent

    Chat(make_agent(agent, {})).run()


def _knowledge_base() -> None:
    from rag.document_preprocess import rag_manager

    rag_manager.menu()


def _memory() -> None:
    from memory import memory_manager

    memory_manager.menu()


def _lab() -> None:
    from console.menus.lab_menu import lab_menu

    lab_menu()


def _course() -> None:
    from console.menus.course_menu import course_menu

    course_menu()


def _settings() -> None:
    from console.commands.lab import selftest
    from console.commands.settings import doctor, setup

    entries: list[Entry] = [
        (t("Choose a provider or the embedded model"), setup),
        (t("Check the set-up"), doctor),
        (t("Self-test the model"), selftest),
    ]
    run_menu(lambda: t("Settings"), entries, t("Back"))


def _serve() -> None:
    from console.commands.serve import serve

    serve()
