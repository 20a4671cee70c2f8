"""A student's code in the sandbox, as a check sees it: a module whose functions it can call."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from course.marking import far_side
from course.marking.far_side import Crossing, Message
from runtime.errors import ToolError
from runtime.events import Json
from runtime.settings import get_settings
from runtime.text.decoding import decode
from runtime.threads import run_blocking
from runtime.workspace.folder import Files
from tools.builtin.sandbox.common import Limits
from tools.builtin.sandbox.selection import ready_sandbox
from tools.builtin.sandbox.session import Call, Session

LIMITS = Limits(seconds=4, calls=2000)  # for each call of one of its functions


class Raised(Exception):
    """By the student's code."""

    def __init__(self, kind: str, text: str, function: str) -> None:
        super().__init__(text)
        self.kind, self.function = kind, function


class NoSuchAttribute(Raised, AttributeError):
    pass


class Sandboxed:
    """Its methods wait, and raise `ToolError` once the code has gone over a limit or has ended the sandbox."""

    def __init__(self, files: Files) -> None:
        self._session: Session = run_blocking(ready_sandbox(get_settings())).open_session(["outside"], LIMITS)
        self._crossing, self.printed = Crossing(lambda about: Remote(self, about)), ""
        in_utf_8 = {name: decode(data).encode() if name.endswith(".py") else data for name, data in files.items()}
        given = {name: base64.b64encode(data).decode() for name, data in in_utf_8.items()}
        self._unsent = (
            f"{Path(far_side.__file__).read_text(encoding='utf-8')}\nfar_side = FarSide(outside, {given!r})\n"
        )

    def load(self) -> "Remote":
        self.printed = ""
        module: Remote = self.do("load")
        return module

    def do(self, what: str, *arguments: Any) -> Any:
        outcome, stopped_by = dict[str, Any](), list[BaseException]()

        async def answer(call: Call) -> Json:
            try:
                if "outcome" in (message := dict(call.arguments[0])):
                    outcome.update(message["outcome"])
                    return {"value": {}}
                return {"value": {"raised": None} if stopped_by else self._called(message, stopped_by)}
            except (LookupError, TypeError, ValueError, RecursionError):
                return {"error": "That makes no sense."}

        order = {"what": what, "arguments": self._crossing.packed(list(arguments))}
        program, self._unsent = f"{self._unsent}far_side.do(__import__('json').loads({json.dumps(order)!r}))", ""
        try:
            self.printed += run_blocking(self._session.run(program, answer)).output
        finally:
            if stopped_by:
                raise stopped_by[0]
        return self._result_of(outcome, arguments)

    def close(self) -> None:
        self._session.close()

    def _called(self, message: Message, stopped_by: list[BaseException]) -> Message:
        """The code has called a function that the check gave it, such as a model or a tool."""
        function, (arguments, keywords) = (
            self._crossing.own[message["call"]],
            self._crossing.unpacked(message["arguments"]),
        )
        try:
            return {"value": self._crossing.packed(function(*arguments, **keywords))}
        except Exception as error:
            return {"raised": [type(error).__name__, str(error)]}
        except BaseException as verdict:  # the check has seen enough. It is kept here, where the code cannot catch it
            stopped_by.append(verdict)
            return {"raised": None}

    def _result_of(self, outcome: Message, given: tuple[Any, ...]) -> Any:
        if "error" in outcome:
            kind = NoSuchAttribute if outcome["error"] == "AttributeError" else Raised
            raise kind(*(str(outcome.get(name))[:500] for name in ("error", "text", "function")))
        with suppress(LookupError, TypeError, ValueError, RecursionError):
            _change_alike(list(given), self._crossing.unpacked(outcome["arguments"]))
            return self._crossing.unpacked(outcome["value"])
        raise ToolError("The sandbox gave no result.")


def _change_alike(ours: Any, theirs: Any) -> None:
    """A list or a dict that the code was given, and has changed, is changed here too."""
    if len(ours) == len(theirs) == 3 and isinstance(ours[1], list):  # a call: the function, its arguments and keywords
        for old, new in zip([*ours[1], *ours[2].values()], [*theirs[1], *theirs[2].values()], strict=True):
            if isinstance(old, list | dict | set) and old != new:
                old.clear()
                old.extend(new) if isinstance(old, list) else old.update(new)


class Remote:
    """An object that stays in the sandbox."""

    def __init__(self, sandbox: Sandboxed, about: Message) -> None:
        self._sandbox, self._about = sandbox, about
        self.__doc__, self.__name__ = about["__doc__"], about["__name__"]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._sandbox.do("get", self, name)

    def __call__(self, *arguments: object, **keywords: object) -> Any:
        return self._sandbox.do("call", self, list(arguments), keywords)

    def __iter__(self) -> Iterator[Any]:
        yield from self._sandbox.do("list", self)

    def __bool__(self) -> bool:
        return bool(self._about["truth"])

    def __repr__(self) -> str:
        return str(self._about["repr"])
