"""Starting a project from one of `starters/`, and running a project's tests."""

import inspect
import shutil
import traceback
from collections.abc import Iterator
from pathlib import Path

from lab.projects.importing import Package
from runtime.errors import UsageError, describe
from runtime.i18n import t
from runtime.threads import run_blocking

STARTERS = Path(__file__).parent / "starters"


def new_project(folder: Path, kind: str = "agent") -> list[Path]:
    """Returns the files that it wrote. It never replaces one."""
    starter = STARTERS / kind
    files = [file.relative_to(starter) for file in sorted(starter.rglob("*.*")) if "__pycache__" not in file.parts]
    if there := [folder / file for file in files if (folder / file).exists()]:
        raise UsageError(t("{path} is there already. Name a new folder.", path=there[0]))
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(starter / file, folder / file)
    return [folder / file for file in files]


def run_tests(folder: Path) -> Iterator[tuple[str, str | None]]:
    """Each `test_` function of each `test_*.py`, with what went wrong in it, if anything. pytest is not needed."""
    package = Package(folder.resolve())
    if not (files := sorted(package.root.glob("test_*.py"))):
        raise UsageError(t("{path} has no file called test_*.py. Check the path.", path=folder))
    for file in files:
        try:
            tests = {name: test for name, test in vars(package.load(file)).items() if name.startswith("test_")}
        except (Exception, SystemExit) as error:
            yield file.name, _failure(error, package)
            continue
        for name in (name for name in tests if callable(tests[name])):
            try:
                run_blocking(tests[name]()) if inspect.iscoroutinefunction(tests[name]) else tests[name]()
            except (Exception, SystemExit) as error:
                yield name, _failure(error, package)
            else:
                yield name, None


def _failure(error: BaseException, package: Package) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in package.files]
    return "\n".join([describe(error), *(f"{Path(one.filename).name}:{one.lineno}: {one.line}" for one in frames[-1:])])
