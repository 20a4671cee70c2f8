"""Chooses between the menu and a command."""

import sys


def run() -> int:
    if len(sys.argv) == 1:
        from console.menus.main_menu import main_menu

        main_menu()
        return 0

    from agent.registry import AGENTS
    from console.commands import build
    from runtime.terminal.command_line import run_app

    return run_app(build(), "playground", agents=", ".join(AGENTS))
