"""Each sample solution is spoilt in every small way, and the checks must notice."""

import ast
import runpy
import sys
import tomllib
from contextlib import redirect_stdout
from io import StringIO
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from course.catalog import units

SWAPS = [(ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.And, ast.Or), (ast.BitAnd, ast.BitOr), (ast.Lt, ast.LtE)]
SWAPS += [(ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.In, ast.NotIn), (ast.Is, ast.IsNot)]
OPPOSITES = dict(SWAPS) | {new: old for old, new in SWAPS}
NAMES = {"max": "min", "min": "max", "sum": "max", "any": "all", "all": "any", "str": "repr"}


def replacements(node):
    if type(node) in OPPOSITES:
        yield OPPOSITES[type(node)]()
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield ast.Constant(not node.value if isinstance(node.value, bool) else node.value + 1)
    if isinstance(node, ast.Name) and node.id in NAMES:
        yield ast.Name(NAMES[node.id], ast.Load())
    if isinstance(node, ast.BoolOp):
        yield from node.values
    if isinstance(node, ast.UnaryOp | ast.FormattedValue):
        yield node.operand if isinstance(node, ast.UnaryOp) else ast.Constant("")
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
        yield node.value
    if isinstance(node, ast.If | ast.AugAssign | ast.Break) or isinstance(getattr(node, "value", None), ast.Call):
        yield from [ast.Pass()] * isinstance(node, ast.stmt)


def mutants(source):
    """Each with the line that differs. Defaults and docstrings are the starter's, so they are left alone."""
    tree = ast.parse(source)
    usual = ast.unparse(tree).splitlines()
    for parent in [node for node in ast.walk(tree) if not isinstance(node, ast.arguments | ast.arg)]:
        for field, value in list(ast.iter_fields(parent)):
            children = value if isinstance(value, list) else [value]
            for index, child in enumerate(children if field != "returns" else ()):
                for new in replacements(child):
                    changed = [*children[:index], new, *children[index + 1 :]]
                    setattr(parent, field, changed if isinstance(value, list) else new)
                    code = ast.unparse(tree)
                    setattr(parent, field, value)
                    lines = zip(usual, [*code.splitlines(), ""], strict=False)
                    yield code, next(" -> ".join(map(str.strip, pair)) for pair in lines if pair[0] != pair[1])


def passes(source, checks):
    """In this process, because there are hundreds. Counting lines ends an endless loop."""
    lines, printed = count(), StringIO()

    def limit(frame, *_):
        if next(lines) > 20_000:
            raise KeyboardInterrupt
        return limit

    sys.settrace(lambda frame, *_: limit if frame.f_code.co_filename == "<string>" else None)
    try:
        with redirect_stdout(printed):
            exec(source, names := {"__name__": __name__})
            code = SimpleNamespace(**names, _sandbox=SimpleNamespace(do=lambda _: printed.getvalue()))
            for check in checks:
                check(code)
    except BaseException:
        return False
    finally:
        sys.settrace(None)
    return True


@pytest.mark.parametrize("exercise", [unit.exercise for unit in units()[:-1]], ids=lambda one: one.name)
def test_only_harmless_changes_to_a_solution_pass(exercise):
    answers = tomllib.loads((Path(__file__).parent / "answers" / f"{exercise.name}.toml").read_text("utf-8"))
    starter, functions = (
        (exercise.folder / "starter.py").read_text("utf-8"),
        runpy.run_path(exercise.folder / "checks.py"),
    )
    checks = [functions[check.name] for check in exercise.checks]
    assert passes(starter + answers["solution"], checks)
    passing = [change for code, change in mutants(answers["solution"]) if passes(starter + code, checks)]
    assert [change for change in passing if not any(part in change for part in answers.get("harmless", []))] == []
