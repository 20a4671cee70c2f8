"""Finding the Python in a reply. The Markdown parser finds the blocks, and Python's own says what is code."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from textwrap import dedent, indent

from agent.answers.demonstration import DEFINITIONS, defined_by, without_demonstration

_PYTHON = ("python", "python3", "py", "py3")
_MAX_LINES = 2000  # that are searched for code with no fence
_ANSWER_LABEL = re.compile(r"^\W*(?:answer|回答|答案)\W*[:：][*\s]*", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class _Block:
    before: str  # all of the reply in front of it
    language: str
    text: str


def code_in(reply: str, tests: str = "") -> str:
    """What the reply defines, as one module. Its own examples and checks are left out, unless `tests` need them.

    It may also be only the body of a function. That comes back indented, to follow the function's heading.
    """
    blocks = [block.text for block in _blocks(reply) if block.language in (*_PYTHON, "")]
    if not any(_defines(block) or _as_a_body(block) for block in blocks):
        blocks = [reply] if _as_a_body(reply) or _parsed(dedent(reply)) else [*_unfenced(reply)] or blocks
    last = next((block for block in reversed(blocks) if _defines(block) or _as_a_body(block)), "")
    if body := _as_a_body(last):
        return body
    modules = [dedent(block) for block in blocks if _parsed(dedent(block))]
    if last and not _parsed(dedent(last)):  # the sandbox's Python may be newer. If not, it will name the error
        return "\n".join([without_demonstration(modules, tests), dedent(last)])
    return without_demonstration(modules, tests)


def names_defined_in(code: str) -> list[str]:
    if not (module := _parsed(code)):
        return re.findall(r"(?m)^(?:async )?(?:def|class) (\w+)", code)
    return list(dict.fromkeys(name for statement in module.body for name in defined_by(statement)))


def split_program(reply: str) -> tuple[str, str]:
    """The words before a reply's first program, and the program. What follows is a guess at its output.

    A block that comes after the label "Answer:" is meant for the user, and is no program.
    """
    block = next(filter(_is_a_program, _blocks(reply)), None)
    if not block or _ANSWER_LABEL.search(block.before):
        return reply[label.end() :] if (label := _ANSWER_LABEL.match(reply)) else reply, ""
    return block.before.strip(), dedent(block.text).strip()


def _blocks(reply: str) -> list[_Block]:
    from markdown_it import MarkdownIt

    # Models often put a fence at the end of a line, where Markdown does not see it.
    lines = re.sub(r"(?m)(?<=[^\s`>-]) ?(```[\w ]{0,10})$", r"\n\1", reply.replace("\r\n", "\n")).split("\n")
    return [
        _Block("\n".join(lines[: token.map[0]]), "".join(re.findall(r"\w+", token.info.lower())[:1]), token.content)
        for token in MarkdownIt("commonmark", {"html": False}).parse("\n".join(lines))
        if token.type == "fence" and token.map
    ]


def _is_a_program(block: _Block) -> bool:
    """With no language, it must do something. A block may also only show a result."""
    if block.language or not (module := _parsed(dedent(block.text))):
        return block.language in _PYTHON
    return any(isinstance(node, (ast.Call, ast.Assign, *DEFINITIONS)) for node in ast.walk(module))


def _unfenced(reply: str) -> Iterator[str]:
    """Each longest run of lines that is Python. A run that breaks off inside a definition is given whole."""
    lines, start = reply.splitlines()[:_MAX_LINES], 0
    while start < len(lines):
        margin, end = len(lines[start]) - len(lines[start].lstrip()), start + 1
        while end < len(lines) and (not lines[end][: margin + 1].strip() or lines[end].lstrip()[0] in ")]}"):
            end += 1
        if not lines[start].strip():
            start += 1
        elif run := _longest_run(lines[start:], margin):
            yield "\n".join(run)
            start += max(len(run), end - start) if _parsed(dedent("\n".join(run))) else len(run)
        else:
            yield from filter(_defines, ["\n".join(lines[start:end])])
            start = end if _defines(lines[start]) else start + 1


def _longest_run(lines: list[str], margin: int) -> list[str]:
    run = lines[: next((count for count, line in enumerate(lines) if line[:margin].strip()), len(lines))]
    while run:
        try:
            _compile("if 1:\n" * bool(margin) + "\n".join(run), ast.PyCF_ONLY_AST)
        except SyntaxError as error:
            good = min(len(run), (error.lineno or 1) - bool(margin)) - 1
            if lines[max(good, 0)][margin : margin + 1].isspace() and lines[max(good, 0)].strip():
                return []
            run = run[: max(good, 0)]
        else:
            break
    return run


def _as_a_body(text: str) -> str:
    """Indented, if it is code that can only stand inside a function. A reply's first line has often lost its margin."""
    if _parsed(dedent(text)):
        return ""
    margins = sorted(set(re.findall(r"\n([ \t]+)\S", text)))
    forms = (
        indent(dedent(text), "    "),
        *(indent(dedent(margin + text), "    ") for margin in ["    ", *margins[:1]]),
    )
    return next((form for form in forms if _parsed(f"def function():\n{form}")), "")


def _defines(text: str) -> bool:
    return bool(names_defined_in(dedent(text)))


def _parsed(text: str) -> ast.Module | None:
    with suppress(SyntaxError):
        _compile(text, 0)  # only this finds a return outside a function
        return ast.Module(_compile(text, ast.PyCF_ONLY_AST).body, [])
    return None


def _compile(text: str, flags: int) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return compile(text, "<reply>", "exec", flags, dont_inherit=True)  # type: ignore[no-any-return]
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error)) from None
