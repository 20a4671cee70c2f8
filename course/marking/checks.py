"""Running the checks of an exercise on a student's files."""

import runpy
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from course.catalog import PROJECT, Check, Exercise
from course.checking import Differs, NoReplyLeft
from course.marking.far_side import FILE
from course.marking.project import ProjectCode
from course.marking.sandboxed import Raised, Sandboxed
from runtime.errors import PlaygroundError, Refusal, ToolError, UsageError, describe
from runtime.i18n import t
from runtime.text.strings import head_and_tail, well_formed
from runtime.workspace.folder import Files


class CannotLoad(UsageError):
    pass


@dataclass(frozen=True)
class Outcome:
    check: Check
    passed: bool
    seen: str = ""  # what the code did in place of the behaviour
    printed: str = ""


def check_files(exercise: Exercise, files: Files) -> list[Outcome]:
    """After a check at which the code hung or ended the sandbox, the others are left out."""
    functions = runpy.run_path(str(exercise.folder / "checks.py"))
    if missing := [check.name for check in exercise.checks if check.name not in functions]:
        raise UsageError(
            t("{path} has no function called {name}.", path=exercise.folder / "checks.py", name=missing[0])
        )
    if exercise.name == PROJECT:
        code = ProjectCode(files)
        return [Outcome(one, not (seen := _seen(functions[one.name], code)), seen) for one in exercise.checks]
    outcomes: list[Outcome] = []
    with closing(Sandboxed(files)) as sandbox:
        for check in exercise.checks:
            try:
                seen = _seen(functions[check.name], _loaded(sandbox))
            except ToolError as error:
                return [*outcomes, Outcome(check, False, _why_it_ended(error), head_and_tail(sandbox.printed, 2000))]
            outcomes.append(Outcome(check, not seen, seen, head_and_tail(sandbox.printed, 2000)))
    return outcomes


def output_of(code: str) -> tuple[str, str]:
    """What a program prints in the sandbox, and why it failed, if it did."""
    problem = ""
    with closing(Sandboxed({FILE: well_formed(code).encode()})) as sandbox:
        try:
            sandbox.do("run")
        except Raised as error:
            problem = _with_its_cause(error)
        except ToolError as error:
            problem = _why_it_ended(error)
        return head_and_tail(sandbox.printed, 10_000), problem


def _with_its_cause(error: Raised) -> str:
    lacks = " " + t("The sandbox has only Python's standard library.") * (error.kind == "ModuleNotFoundError")
    return f"{error}{lacks}".strip()


def _loaded(sandbox: Sandboxed) -> object:
    try:
        return sandbox.load()
    except Raised as error:
        raise CannotLoad(t("{path} cannot be loaded. {reason}", path=FILE, reason=_with_its_cause(error))) from None


def _seen(check: Callable[[Any], object], code: object) -> str:
    """Empty if it passed."""
    try:
        check(code)
    except Differs as difference:
        what, got, wanted = difference.args
        return t("{what} was {got}, but should be {wanted}.", what=what, got=got, wanted=wanted)
    except NoReplyLeft:
        return t("Your code called the model more often than it should.")
    except ToolError:
        raise
    except Exception as error:
        if isinstance(error, Raised) and error.kind == "NotImplementedError":
            return t("{name} is not written yet.", name=error.function)
        if isinstance(error, Raised | PlaygroundError):
            return t("Your code raised {error}", error=error)
        return t("The check could not use what your code gave ({reason}).", reason=describe(error))
    return ""


def _why_it_ended(error: ToolError) -> str:
    if not isinstance(error, Refusal):
        return t("Your code ended the whole program.")
    return t("Your code went over a limit of time, memory or output. Look for a loop that never ends.")
