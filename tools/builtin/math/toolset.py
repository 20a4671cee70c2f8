"""The math tutor's tools, as the model sees them. SymPy is imported only by the process that computes."""

import os
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from runtime.errors import ToolError
from runtime.processes.worker_pool import WorkerPool
from tools.builtin.math.formulas import formula_lookup
from tools.builtin.model_tools import ModelTool, step_decomposer
from tools.tool import FunctionTool, Tool

SECONDS = 20  # of computing
_SECONDS_WITH_WAITING = 600  # for a free worker, when a whole class asks at once
_workers = WorkerPool("tools.builtin.math.algebra", min(4, os.cpu_count() or 1))

# Asked for as one text, which small models write better than a list. Others send a list all the same.
Several = Annotated[str, BeforeValidator(lambda given: ", ".join(map(str, given)) if type(given) is list else given)]
Rows = list[list[int | float | str]]
Action = Literal["determinant", "inverse", "eigenvalues", "rank", "rref", "transpose", "add", "multiply"]


async def solve(equations: Several, unknowns: Several = "") -> str:
    """Solve an equation or inequality, or several with commas between them."""
    return await _compute("solve", equations=equations, unknowns=unknowns)


async def differentiate(
    expression: str, variable: str = "", order: Annotated[int, Field(ge=1, le=100)] = 1, at: str = ""
) -> str:
    """Find a derivative."""
    return await _compute("differentiate", expression=expression, variable=variable, order=order, at=at)


async def integrate(expression: str, variable: str = "", lower: str = "", upper: str = "") -> str:
    """Find an integral."""
    return await _compute("integrate", expression=expression, variable=variable, lower=lower, upper=upper)


async def limit(expression: str, to: str, variable: str = "", side: Literal["both", "left", "right"] = "both") -> str:
    """Find a limit."""
    return await _compute("limit", expression=expression, to=to, variable=variable, side=side)


async def simplify(expression: str, form: Literal["simplest", "factored", "expanded", "partial"] = "simplest") -> str:
    """Simplify, factor or expand, or split into partial fractions."""
    return await _compute("simplify", expression=expression, form=form)


async def matrix(action: Action, rows: Rows, other: Rows | None = None) -> str:
    """Compute with matrices."""
    return await _compute("matrix", action=action, rows=rows, other=other)


async def formula_agrees(stated: str, results: list[str]) -> bool | None:
    """Not a tool: the tutor's own check of a final answer. None if the two cannot be compared as formulas."""
    with suppress(ToolError):
        return {"yes": True, "no": False}.get(await _compute("agrees", stated=stated, results=results))
    return None


async def _compute(operation: str, **arguments: object) -> str:
    try:
        return str(await _workers.run({"operation": operation, **arguments}, SECONDS))
    except TimeoutError:
        raise ToolError(f"{operation} timed out after {SECONDS:g} s. Try another way.") from None


def math_tools() -> list[Tool]:
    exact = [
        FunctionTool(solve, example={"equations": "x^2 = 2x + 3"}),
        FunctionTool(differentiate, example={"expression": "x sin x"}),
        FunctionTool(integrate, example={"expression": "2x", "lower": 0, "upper": 3}),
        FunctionTool(limit, example={"expression": "sin(x)/x", "to": 0}),
        FunctionTool(simplify, example={"expression": "(x^2 - 1)/(x - 1)"}),
        FunctionTool(matrix, example={"action": "determinant", "rows": [[1, 2], [3, 4]]}),
    ]
    for tool in exact:
        tool.timeout = _SECONDS_WITH_WAITING
    return [ModelTool(step_decomposer), FunctionTool(formula_lookup, example={"query": "circle area"}), *exact]
