"""Chooses between the menu and a command."""

import sys
from contextlib import suppress
from pathlib import Path

from console.configuration.trusting import ask_if_needed


def run() -> int:
    if sys.argv[1:2] != ["trust"] and not {"--help", "-h", "--version"}.intersection(sys.argv):
        ask_if_needed()
    if len(sys.argv) == 1:
        from console.menus.main_menu import main_menu

        main_menu()
        return 0

    from agent.registry import AGENTS
    from console.commands import build
    from runtime.terminal.command_line import run_app

    sys.argv[1:] = _with_each_plugin(sys.argv[1:])
    return run_app(build(), "playground", agents=", ".join(AGENTS))


def _with_each_plugin(arguments: list[str]) -> list[str]:
    """`--plugin submissions/*` reaches us as several paths from a Unix shell, and as the pattern itself on Windows."""
    from runtime.terminal.command_line import expanded

    takes_several, spelled = {"eval", "compare"} & set(arguments), list[str]()
    for argument in arguments:
        if spelled[-1:] == ["--plugin"] and "*" in argument:
            spelled += [word for path in expanded([argument]) for word in ("--plugin", path)][1:]
        elif takes_several and spelled[-2:-1] == ["--plugin"] and _is_a_submission_beside(argument, spelled[-1]):
            spelled += ["--plugin", argument]
        else:
            spelled.append(argument)
    return spelled


def _is_a_submission_beside(argument: str, plugin: str) -> bool:
    path = Path(argument)
    with suppress(OSError, ValueError):  # a task may be far too long for a file's name
        if path.name and path.parent == Path(plugin).parent and path.exists():
            in_a_folder = path.parent != Path() and path.suffix.lower() not in (".csv", ".tsv", ".json", ".jsonl")
            return in_a_folder or path.is_dir() or path.suffix == ".py"
    return False
