"""Importing a plugin's files, and noting every file that its code reads.

Each plugin is a package of its own. So two folders may both have a helper.py, and `import helper` finds the right one.
"""

import builtins
import hashlib
import importlib.util
import itertools
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from runtime.text.decoding import decode

OUR_ROOT = Path(__file__).resolve().parents[2]
_OUR_PACKAGES = {"console", "web", "course", "lab", "agent", "tools", "memory", "rag", "database", "llm", "runtime"}
_READ_FOR_THEIR_CALLER = ("runtime.context", "runtime.text.text_file", "agent.core.team")  # as ctx.prompt does
_LARGEST_DIGESTED = 20_000_000
_numbers = itertools.count(1)
_packages: dict[str, "Package"] = {}


@dataclass
class Package:
    root: Path
    name: str = field(default_factory=lambda: f"plugin_{next(_numbers)}")
    files: dict[str, str] = field(default_factory=dict)  # each file that it has read, and that file's digest then
    code: dict[str, CodeType] = field(default_factory=dict)  # of each module, as it was first read

    def another(self) -> "Package":
        """For a second copy of the same modules."""
        return Package(self.root, files=self.files, code=self.code)

    def modules(self) -> list[ModuleType]:
        return [module for name, module in sys.modules.copy().items() if name.startswith(f"{self.name}.")]

    def unload(self) -> None:
        for name in [self.name, *(module.__name__ for module in self.modules())]:
            sys.modules.pop(name, None)
        _packages.pop(self.name, None)

    def load(self, file: Path) -> ModuleType:
        _install()
        _packages[self.name] = self
        if self.name not in sys.modules:
            sys.modules[self.name] = package = ModuleType(self.name)
            package.__path__ = [str(self.root)]
        name = f"{self.name}.{file.stem.replace('.', '_')}"
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, file, loader=(loader := _Loader(name, str(file))))
            assert spec
            sys.modules[name] = importlib.util.module_from_spec(spec)
            loader.exec_module(sys.modules[name])
        return sys.modules[name]

    def owns(self, value: object) -> bool:
        return str(getattr(value, "__module__", "")).partition(".")[0] == self.name

    def note(self, path: str) -> None:
        self.files[path] = digest_of(Path(path))

    def has_module(self, name: str, asked_by: str) -> bool:
        """It goes by the whole name, so a project may have a tools.py and still import our tools.tool."""
        path = self.root.joinpath(*name.split("."))
        if self.root == OUR_ROOT and name.partition(".")[0] in _OUR_PACKAGES:
            return False
        if name.partition(".")[0] in sys.stdlib_module_names or f"{path}.py" == asked_by:
            return False
        return Path(f"{path}.py").is_file() or any(path.glob("*.py"))


def digest_of(path: Path) -> str:
    try:
        if (status := path.stat()).st_size > _LARGEST_DIGESTED or not path.is_file():
            return f"{status.st_size} {status.st_mtime_ns}"
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    except (OSError, ValueError):
        return "missing"


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Never from cached bytecode, which misses an edit that is made within a second."""
        if self.path not in (package := _packages[fullname.partition(".")[0]]).code:
            package.note(self.path)
            package.code[self.path] = compile(decode(self.get_data(self.path)), self.path, "exec", dont_inherit=True)
        return package.code[self.path]

    def exec_module(self, module: ModuleType) -> None:
        package = _packages[self.name.partition(".")[0]]

        def import_neighbours_first(
            name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
        ) -> ModuleType:
            if level or not package.has_module(name, self.path):
                return builtins.__import__(name, globals, locals, fromlist, level)
            neighbour = builtins.__import__(f"{package.name}.{name}", globals, locals, fromlist)
            return neighbour if fromlist else sys.modules[f"{package.name}.{name.partition('.')[0]}"]

        vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_neighbours_first}
        super().exec_module(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.partition(".")[0] in _packages else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


@cache
def _install() -> None:
    sys.meta_path.insert(0, _Finder())
    sys.addaudithook(_note_a_read)


def _note_a_read(event: str, arguments: tuple[Any, ...]) -> None:
    """Python reports each file that is opened. An evaluation is stale once such a file of a plugin has changed."""
    if event not in ("open", "sqlite3.connect") or not isinstance(arguments[0], str | os.PathLike):
        return
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
        return
    if package := _package_calling(sys._getframe(1)):
        path = str(Path(arguments[0]).absolute())
        with suppress(ValueError):
            path = importlib.util.source_from_cache(path) if path.endswith(".pyc") else path
        if "site-packages" not in path and not path.startswith(os.path.dirname(os.__file__)):  # noqa: PTH120
            package.note(path)


def _package_calling(frame: FrameType | None) -> Package | None:
    """The plugin that is running, directly or through a library. What the playground reads is not the plugin's."""
    while frame:
        module = str(frame.f_globals.get("__name__"))
        top = module.partition(".")[0]
        if top in _packages or (top in _OUR_PACKAGES and module not in _READ_FOR_THEIR_CALLER):
            return _packages.get(top)
        frame = frame.f_back
    return None
