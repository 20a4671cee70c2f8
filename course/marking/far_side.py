"""Runs in the sandbox, beside a student's code. It can import only the standard library.

Data crosses as JSON. Any other object stays on its side, and crosses as a number. The checks' side uses `Crossing` too.
"""

import base64
import builtins
import inspect
import io
import numbers
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

FILE = "exercise.py"
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
Message = dict[str, Any]


class Crossing:
    """`stand_in` makes the local stand-in for an object of the other side."""

    def __init__(self, stand_in: Callable[[Message], object]) -> None:
        self.own: list[Any] = []
        self._stand_in, self._theirs = stand_in, dict[int, object]()

    def packed(self, value: Any) -> Any:
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, numbers.Real):
            return float(value)
        if isinstance(value, dict):
            return {"dict": [[self.packed(key), self.packed(item)] for key, item in value.items()]}
        if kind := next((name for name, kind in _CONTAINERS.items() if isinstance(value, kind)), None):
            return {kind: [self.packed(item) for item in value]}
        if known := [number for number, one in self._theirs.items() if one is value]:
            return {"yours": known[0]}
        if not any(one is value for one in self.own):
            self.own.append(value)
        return {"mine": next(number for number, one in enumerate(self.own) if one is value)} | _about(value)

    def unpacked(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if "yours" in value:
            return self.own[value["yours"]]
        if "mine" in value:
            return self._theirs.setdefault(value["mine"], self._stand_in(value))
        ((kind, items),) = value.items()
        if kind == "dict":
            return {self.unpacked(key): self.unpacked(item) for key, item in items}
        return _CONTAINERS[kind](map(self.unpacked, items))


def _about(value: Any) -> Message:
    names = list(inspect.signature(value).parameters) if inspect.isfunction(value) else None
    texts = {
        name: text if isinstance(text := getattr(value, name, None), str) else None for name in ("__name__", "__doc__")
    }
    return texts | {"repr": repr(value)[:400], "truth": bool(value), "parameters": names}


def error_like(name: str, text: str) -> BaseException:
    """Of the built-in kind of that name, if there is one."""
    kind = getattr(builtins, name, None)
    is_plain = (
        isinstance(kind, type)
        and issubclass(kind, Exception)
        and not issubclass(kind, UnicodeError | BaseExceptionGroup)
    )
    return kind(text) if kind and is_plain else Exception(text)


class _Stop(BaseException):
    """The check is over. It is no Exception, so that `except Exception` cannot hide an endless loop."""


class _Copied(io.StringIO):
    """The sandbox mixes standard output with standard error, and a check may have to tell them apart."""

    def __init__(self, stream: Any) -> None:
        super().__init__()
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(text)
        self._stream.flush()
        return super().write(text)


class FarSide:
    def __init__(self, outside: Callable[[Message], Message], files: dict[str, str]) -> None:
        self._outside, self._crossing = outside, Crossing(self._function_of_the_check)
        for name, data in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(base64.b64decode(data))
        self._modules, self._stdout = set(sys.modules), _Copied(sys.stdout)
        sys.stdout = self._stdout

    def do(self, order: Message) -> None:
        arguments = self._crossing.unpacked(order["arguments"])
        try:
            value = getattr(self, f"_{order['what']}")(*arguments)
            outcome = {"value": self._crossing.packed(value), "arguments": self._crossing.packed(arguments)}
        except (Exception, SystemExit, _Stop) as error:
            frames = traceback.extract_tb(error.__traceback__)
            outcome = {"error": type(error).__name__, "text": described(error), "function": frames[-1].name}
        self._outside({"outcome": outcome})

    def _load(self) -> ModuleType:
        """A new copy each time, so that no check depends on what an earlier one left behind."""
        self._stdout.seek(self._stdout.truncate(0))
        for name in sys.modules.keys() - self._modules:  # its own other files
            del sys.modules[name]
        return load(Path(FILE).absolute(), Path(FILE).read_text(encoding="utf-8"))

    def _run(self) -> None:
        load(Path(FILE).absolute(), Path(FILE).read_text(encoding="utf-8"), "__main__")

    def _printed(self) -> str:
        return self._stdout.getvalue()

    def _get(self, owner: object, name: str) -> object:
        return getattr(owner, name)

    def _list(self, owner: Any) -> list[object]:
        return list(owner)

    def _call(self, function: Any, arguments: list[object], keywords: Message) -> object:
        return function(*arguments, **keywords)

    def _function_of_the_check(self, about: Message) -> object:
        def call(*arguments: object, **keywords: object) -> object:
            reply = self._outside({"call": about["mine"], "arguments": self._crossing.packed([arguments, keywords])})
            if "raised" in reply:
                raise error_like(*reply["raised"]) if reply["raised"] else _Stop
            return self._crossing.unpacked(reply["value"])

        call.__name__, call.__doc__ = about["__name__"] or "function", about["__doc__"]
        if about["parameters"] is not None:
            named = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in about["parameters"]]
            vars(call)["__signature__"] = inspect.Signature(named)
        return call


def load(file: Path, source: str, name: str = "exercise") -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    exec(compile(source, str(file), "exec"), vars(module))
    return module


def described(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).name == FILE]
    return f"{type(error).__name__}: {str(error)[:300]}" + (f" ({FILE}:{frames[-1].lineno})" if frames else "")
