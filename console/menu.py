"""The numbered menu."""

from functools import partial

from console.first_start import welcome
from console.task_prompt import ask_task
from runtime.i18n import t
from runtime.line_input import Entry, run_menu


def main_menu() -> None:
    welcome()
    entries: list[Entry] = [
        (t("ReAct: think, act, observe, repeat"), partial(_one_task, "react")),
        (t("Plan-and-Solve: plan first, then do each step"), partial(_one_task, "plan")),
        (t("Reflection: draft, review, revise"), partial(_one_task, "reflection")),
        (t("Chat: a conversation, with tools"), partial(_chat, "chat")),
        (t("Orchestrator: plan all the tool calls, run them at once"), partial(_chat, "orchestrator")),
        (t("Math tutor: exact computation, explained"), partial(_one_task, "math")),
        (t("Team: a coordinator hands over to a specialist"), partial(_one_task, "team")),
        (t("Workspace: files and Python in a sandbox"), partial(_chat, "workspace")),
        (t("Knowledge base: index and search your documents"), _knowledge_base),
        (t("Memory: see and change what Chat remembers"), _memory),
        (t("Lab: compare, evaluate, step, inspect, replay and fork"), _lab),
        (t("Lessons: no key or download needed"), _lessons),
        (t("Settings: choose a model, or check the set-up"), _settings),
        (t("Web page: all of this in a browser"), _serve),
    ]
    run_menu(lambda: "Agent Playground", entries, t("Exit"))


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
    from console.lab_menu import lab_menu

    lab_menu()


def _lessons() -> None:
    from console.lessons import lesson_menu

    lesson_menu()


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
