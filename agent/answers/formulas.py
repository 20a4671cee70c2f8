"""Whether a reply gives the expected formula, set, interval or matrix. The library Math-Verify decides.

It works in a process of its own. It can take for ever, and its own time limit works only in the main thread.
"""

import logging
import re
from contextlib import suppress

from agent.answers.statements import GIVES_UP, marked
from runtime.errors import ToolError
from runtime.processes.worker_pool import WorkerPool
from runtime.threads import run_blocking

SECONDS = 30  # for one comparison, with the start of the process

_FUNCTIONS = "sqrt|pi|sin|cos|tan|ln|log|exp"
_WORD = rf"(?<![\\A-Za-z])(?!(?:{_FUNCTIONS})(?![a-z]))[A-Za-z]{{3,}}|[^\x00-\u2fff]"
_DELIMITED = r"\$\$?[^$]+\$|\\[(\[]|\\boxed"
_MATHEMATICS = (
    rf"[\w)!] ?[+^=*<>≤≥≠][=*]? ?[-\w({{]|[√π]|\b(?:{_FUNCTIONS})\b."
    r"|\d[a-z] ?[-/]|[-/] ?\d+[a-z]\b|^[(\[{].+,.+[)\]}]$"
)
_SPELLINGS = {"**": "^", "π": "\\pi ", "√": "sqrt", "−": "-", "×": "*", "≤": "\\le ", "≥": "\\ge ", "≠": "\\ne ",
             "<=": "\\le ", ">=": "\\ge ", "!=": "\\ne ", "∞": "\\infty "}  # fmt: skip
_workers = WorkerPool(__name__, 2)


def is_a_formula(text: str) -> bool:
    """LaTeX, or signs of mathematics with no words among them. 9/11, B-52 and C++ are none."""
    text = text.strip().rstrip(".。")
    if re.search(rf"\\[a-z{{]|^(?:{_DELIMITED})(?!\d)", text):
        return True
    return bool(re.search(_MATHEMATICS, text)) and not re.search(_WORD, text)


def compare(reply: str, expected: str) -> tuple[bool | None, str]:
    """Whether they are equal, and what was read in the reply. None if nothing was, or if it took too long."""
    with suppress(TimeoutError, ToolError):
        if GIVES_UP.search(reply) and not marked(reply):
            return None, ""
        equal, read = run_blocking(_workers.run({"reply": _in_latex(reply), "expected": _in_latex(expected)}, SECONDS))
        return equal, read
    return None, ""


def _in_latex(text: str) -> str:
    """The library takes a number out of any formula that is not marked as LaTeX, so 2x + 1 would be 1."""
    if "\\boxed" in text:
        return re.sub(r"\}(?:\s|\\q?quad|\\text\{ ?and ?\}|and|,)+\\boxed\{", ", ", text)  # side by side, they are one
    text = marked(re.sub(r"(?<![\w)])\*\*|\*\*(?![\w(])|`", "", text).replace("：", ":")) or text
    if re.search(_DELIMITED, text):
        return text
    for spelling, plain in _SPELLINGS.items():
        text = text.replace(spelling, plain)
    text = re.sub("[²³]", lambda found: f"^{' ²³'.index(found[0]) + 1}", text)
    if not is_a_formula(text):
        pieces = [piece.strip(" .:,") for piece in re.split(rf"{_WORD}|\b(?:is|so|it|It|So|of|to)\b|\n", text)]
        text = next((piece for piece in reversed(pieces) if re.search(r"\w", piece)), "")
    text = re.sub(r"sqrt ?(?:\(([^()]*)\)|(\d+|[a-z]))", r"sqrt{\1\2}", text.strip().rstrip(".。"))
    return "$" + re.sub(rf"(?<![\\a-z])({_FUNCTIONS})(?![a-z])", r"\\\1 ", text) + "$"


def work(reply: str, expected: str) -> tuple[bool | None, str]:
    from math_verify import LatexExtractionConfig, parse, verify

    logging.disable()
    only_latex = [LatexExtractionConfig(boxed_match_priority=0)]
    given, wanted = (parse(text, only_latex, parsing_timeout=None) for text in (reply, expected))
    return (verify(wanted, given, float_rounding=9, timeout_seconds=None), str(given[-1])) if given else (None, "")
