"""Runs a program inside either sandbox, as a notebook runs a cell. It can import only the standard library.

Nothing here isolates anything. The notes only tell the user what the code ran into.
"""

import ast
import errno
import json
import linecache
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

SCRIPT = "<code>"
Names = dict[str, Any]
Note = Callable[[str], None]

_VISIBLE = ("/workspace", "/tmp", "/dev", "/packages")
_FILE_EVENTS = ("open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.chdir")
_NETWORK_EVENTS = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "urllib.Request")


def begin(note: Note, functions: list[str], exchange: Callable[[str], str]) -> Names:
    """The names that the code starts with. `exchange` takes a tool call out of the sandbox, and brings its result."""
    sys.modules["_first_program"] = sys.modules["__main__"]
    main = sys.modules["__main__"] = type(sys)("__main__")  # pickle, doctest and unittest look for the code there
    sys.path.append("/workspace")
    sys.addaudithook(partial(_watch, note))
    vars(main).update({name: partial(_call_outside, exchange, name) for name in functions})
    return vars(main)


def run_code(code: str, names: Names, note: Note) -> bool:
    """Whether it failed. The value of a last expression is printed."""
    linecache.cache[SCRIPT] = (len(code), None, code.splitlines(keepends=True), SCRIPT)
    try:
        compile(code, SCRIPT, "exec")  # so that a syntax error is shown with no frame of the parser
        tree = ast.parse(code, SCRIPT)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, SCRIPT, "exec"), names)
        if last:
            exec(compile(ast.Interactive([last]), SCRIPT, "single"), names)
    except SystemExit as ending:
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
        return bool(ending.code)
    except BaseException as error:
        if cause := _cause_of(error):
            note(cause)
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
        return True
    return False


def _cause_of(error: BaseException) -> str:
    """What of the sandbox's made the code fail, if anything did."""
    number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError):
        return "memory"
    if number in (errno.ENOSPC, errno.EFBIG):
        return "disk"
    lacks_a_module = any(isinstance(one, ModuleNotFoundError) for one in (error, error.__context__))
    lacks_threads = isinstance(error, RuntimeError) and "start new thread" in str(error)
    return "lacking" if lacks_a_module or lacks_threads or number in (errno.ENOTSUP, errno.ENOSYS) else ""


def _call_outside(exchange: Callable[[str], str], name: str, /, *arguments: object, **keywords: object) -> object:
    reply = json.loads(exchange(json.dumps({"call": name, "arguments": arguments, "keywords": keywords}, default=str)))
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply["value"]


def _watch(note: Note, event: str, arguments: tuple[Any, ...]) -> None:
    if event in _NETWORK_EVENTS:
        note("network")
    elif event in _FILE_EVENTS and isinstance(arguments[0], str | os.PathLike):
        caller = sys._getframe(1)
        while caller.f_back and caller.f_globals.get("__name__", "").partition(".")[0] in ("pathlib", "os", "shutil"):
            caller = caller.f_back
        # Libraries look for optional files of their own, which is no attempt to leave.
        with suppress(OSError, ValueError, TypeError):
            is_visible = any(map(Path(os.path.abspath(arguments[0])).is_relative_to, _VISIBLE))  # noqa: PTH100
            if caller.f_code.co_filename == SCRIPT and not is_visible:
                note("outside")
