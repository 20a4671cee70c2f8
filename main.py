"""Agent Playground. `python main.py` and `playground` are the same program."""

import gc


def main() -> None:
    gc.set_threshold(100_000)  # imports make many objects and no garbage, so looking for it would only slow the start
    try:  # the imports are in here, since Ctrl-C may come during them too
        from console.app import run
        from runtime.terminal.screen import run_program

        run_program(run)
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
