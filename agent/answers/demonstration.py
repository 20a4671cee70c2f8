"""Telling a solution from the lines that only show it off. Those may ask for input, or assert something untrue."""

import ast
import symtable
from collections.abc import Callable, Sequence
from contextlib import suppress

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def defined_by(statement: ast.stmt) -> list[str]:
    """The function or class, if it defines one."""
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
            return [name]
    return [statement.name] if isinstance(statement, DEFINITIONS) else []


def without_demonstration(modules: Sequence[str], tests: str) -> str:
    """A statement stays if it defines, imports or prepares, or if the solution or `tests` read what it sets."""
    trees = [ast.parse(module) for module in modules]
    statements = [statement for tree in trees for statement in tree.body]
    solution = {name for statement in statements for name in defined_by(statement)}
    imported = {name for one in statements if isinstance(one, ast.Import | ast.ImportFrom) for name in _set_by(one)}
    needed = _globals_read(tests).union(*(_globals_read(ast.unparse(one)) for one in statements if defined_by(one)))
    variables = set().union(*map(_set_by, statements)) - solution - imported
    for statement in reversed(statements):
        if _names_in(statement) & needed & variables and not (_is_a_check(statement) or defined_by(statement)):
            needed |= set() if "print" in _names_in(statement) else _names_in(statement)

    def stays(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Import | ast.ImportFrom) or defined_by(statement):
            return True
        names = _names_in(statement)
        touches_data = names & needed & variables
        prepares = names & imported and names <= imported  # as sys.setrecursionlimit(9999) does
        is_used = _set_by(statement) & needed or (touches_data and "print" not in names) or prepares
        return bool(is_used) and not _is_a_check(statement)

    kept = [text for module, tree in zip(modules, trees, strict=True) for text in _texts(module, tree, stays)]
    return "\n".join(sorted(kept, key=lambda text: not text.startswith("from __future__")))


def _texts(module: str, tree: ast.Module, stays: Callable[[ast.stmt], bool]) -> list[str]:
    """As the model wrote them, with their comments."""
    lines, texts = module.split("\n"), []
    for one in filter(stays, tree.body):
        first = min(part.lineno for part in (one, *getattr(one, "decorator_list", ())))
        is_whole_lines = isinstance(one, DEFINITIONS)
        texts.append("\n".join(lines[first - 1 : one.end_lineno]) if is_whole_lines else ast.unparse(one))
    return texts


def _is_a_check(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assert) or (
        isinstance(statement, ast.If) and "__name__" in _names_in(statement.test)
    )


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _set_by(statement: ast.stmt) -> set[str]:
    table = symtable.symtable(ast.unparse(statement), "<reply>", "exec")
    return {symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned() or symbol.is_imported()}


def _globals_read(code: str) -> set[str]:
    """Those that the code itself does not set."""
    with suppress(SyntaxError, ValueError):
        tables = [top := symtable.symtable(code, "<reply>", "exec")]
        for table in tables:
            tables += table.get_children()
        symbols = [symbol for table in tables for symbol in table.get_symbols()]
        own = {symbol.get_name() for symbol in top.get_symbols() if symbol.is_assigned()}
        return {symbol.get_name() for symbol in symbols if symbol.is_global()} - own
    return set()
