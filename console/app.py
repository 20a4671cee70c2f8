"""Chooses between the menu and a command."""

import sys


def run() -> int:
    if len(sys.argv) == 1:
        from console.menu import main_menu

        main_menu()
        return 0

    from console.commands import build
    from runtime.command_line import run_app

    return run_app(build(), "playground")
