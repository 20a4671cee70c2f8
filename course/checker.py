"""The process in which a learner's code meets its checks: python checker.py CHECKS EXERCISE REPORT NAME...

Each check adds one line of JSON to the report, which is empty if it passed. `exercises.py` puts the others into words.
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import json
import runpy
import traceback
from types import ModuleType

from course.checking import Differs, NoReplyLeft
from runtime.text.text_file import read_text


def load(file: Path) -> ModuleType:
    """A new copy each time, so that no check depends on what an earlier one left behind."""
    module = sys.modules["exercise"] = ModuleType("exercise")
    module.__file__ = str(file)
    exec(compile(read_text(file), str(file), "exec"), vars(module))
    return module


def where(error: BaseException, file: Path) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    place = f" ({file.name}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {str(error)[:300]}{place}"


def main(checks: str, exercise: str, report: str, *names: str) -> None:
    file, functions = Path(exercise), runpy.run_path(checks)
    sys.path.append(str(file.parent))
    with Path(report).open("w", encoding="ascii", buffering=1) as lines:
        try:
            load(file)
        except (Exception, SystemExit) as error:
            print(json.dumps({"unloadable": where(error, file)}), file=lines)
            return
        for name in names:
            outcome: dict[str, object] = {}
            try:
                functions[name](load(file))
            except Differs as difference:
                outcome = dict(zip(("what", "got", "wanted"), difference.args, strict=True))
            except NoReplyLeft:
                outcome = {"endless": True}
            except NotImplementedError as error:
                outcome = {"unwritten": traceback.extract_tb(error.__traceback__)[-1].name}
            except (Exception, SystemExit) as error:
                outcome = {"error": where(error, file)}
            print(json.dumps(outcome), file=lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
