"""The numbered menu."""

from functools import partial

from console.first_start import offer_setup
from runtime import terminal
from runtime.i18n import t
from runtime.line_input import Entry, read_line, run_menu


def main_menu() -> None:
    offer_setup()
    entries: list[Entry] = [
        (t("ReAct: think, act, observe, repeat"), partial(_one_task, "react")),
        (t("Plan-and-Solve: plan first, then do each step"), partial(_one_task, "plan")),
        (t("Reflection: draft, review, revise"), partial(_one_task, "reflection")),
        (t("Chat: a conversation, with tools"), _chat),
        (t("Knowledge base: index and search your documents"), _knowledge_base),
        (t("Memory: see and change what Chat remembers"), _memory),
    ]
    run_menu(lambda: "Agent Playground", entries, t("Exit"))


def examples(agent: str) -> list[str]:
    """Tasks that suit the paradigm, and need no network."""
    return {
        "react": [
            t("What is 739214 * 586037?"),
            t("A laptop costs 1299 and is 15% off. What is the price now?"),
        ],
        "plan": [
            t("A hall has 28 rows of 36 seats, and a ticket costs 45. What does a full house bring in?"),
            t("Find the area of a 12.5 by 8 garden, then the cost of turf at 14 for each square metre."),
        ],
        "reflection": [
            t("Write a Python function that tells whether a year is a leap year."),
            t("Explain in two sentences, for a child, why the sky is blue."),
        ],
    }[agent]


def ask_task(offered: list[str]) -> str:
    for letter, example in zip("abcd", offered, strict=False):
        terminal.say(f"  {letter}  {example}", "dim")
    typed = read_line(t("Your task, or an example's letter (empty to go back): "), remember=True)
    return dict(zip("abcd", offered, strict=False)).get(typed.lower(), typed)


def _one_task(agent: str) -> None:
    if task := ask_task(examples(agent)):
        from console.running import make_agent, run_task

        run_task(make_agent(agent, {}), task)


def _chat() -> None:
    from console.chat import Chat
    from console.running import make_agent

    Chat(make_agent("chat", {})).run()


def _knowledge_base() -> None:
    from rag.document_preprocess import rag_manager

    rag_manager.menu()


def _memory() -> None:
    from memory import memory_manager

    memory_manager.menu()
