"""Failures that a person can act on. Each message names the cause and the fix, and is shown without a traceback."""

import traceback


class PlaygroundError(Exception):
    """The work could not be done."""

    exit_code = 1


class UsageError(PlaygroundError):
    """An argument or a setting is wrong."""

    exit_code = 2


class NotFound(UsageError):
    """What was named does not exist."""


class ModelError(PlaygroundError):
    """The model or its server gave no usable reply."""


class SetUpError(ModelError):
    """The key, the credit, the model's name or the address is wrong, so every other request would fail too."""


class OverBudget(SetUpError):
    """All that may be spent has been."""


class ToolError(PlaygroundError):
    """A tool could not do what it was asked. The message goes back to the model."""


class Refusal(ToolError):
    """A guard stopped a tool from going past its limits. The run records it as a `Blocked` event."""


class RunStopped(Exception):
    """The user chose to stop the run."""


def describe(error: BaseException) -> str:
    """The innermost cause of `error`, in one line."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, PlaygroundError):
        return str(error)
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__


def located(error: BaseException) -> str:
    """`describe`, with the place of a bug, which may be in the user's own paradigm."""
    if isinstance(error, PlaygroundError) or not (frames := traceback.extract_tb(error.__traceback__)):
        return describe(error)
    return f"{describe(error)} ({frames[-1].filename}:{frames[-1].lineno})"
