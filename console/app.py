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
    """`--plugin submissions/*` reaches us as several paths from a Unix shell, and as the pattern itself on Windows.

    In an experiment, those are other people's work, and so are several folders. They must not be loaded as plugins.
    """
    from runtime.terminal.command_line import expanded

    is_an_experiment, others, groups = arguments[0] in ("eval", "compare"), list[str](), list[list[str]]()
    before = ""
    for argument in (
        part for one in arguments for part in (one.split("=", 1) if one.startswith("--plugin=") else [one])
    ):
        if before == "--plugin":
            groups.append(expanded([argument]) if "*" in argument else [argument])
            before = "a plugin"
        elif before == "a plugin" and is_an_experiment and _is_a_submission_beside(argument, groups[-1][-1]):
            groups[-1].append(argument)
        else:
            others.append(before := argument)
    are_several = sum(Path(path).suffix.lower() != ".py" for group in groups for path in group) > 1

    def spelled(group: list[str]) -> list[str]:
        def is_foreign(path: str) -> bool:
            return len(group) > 1 or (are_several and Path(path).suffix.lower() != ".py")

        return [
            word
            for path in group
            for word in ("--submission" if is_an_experiment and is_foreign(path) else "--plugin", path)
        ]

    waiting = iter(groups)
    return [word for one in others for word in (spelled(next(waiting, [])) or [one] if one == "--plugin" else [one])]


def _is_a_submission_beside(argument: str, plugin: str) -> bool:
    path = Path(argument)
    with suppress(OSError, ValueError):  # a task may be far too long for a file's name
        if path.name and path.parent == Path(plugin).parent and path.exists():
            in_a_folder = path.parent != Path() and path.suffix.lower() not in (".csv", ".tsv", ".json", ".jsonl")
            return in_a_folder or path.is_dir() or path.suffix in (".py", ".zip")
    return False
