"""Agent Playground. `python main.py` and `playground` are the same program."""

from console.app import run
from runtime.terminal.screen import run_program


def main() -> None:
    run_program(run)


if __name__ == "__main__":
    main()
