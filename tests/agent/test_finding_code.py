import asyncio
import gzip
import json

import pytest

from agent.answers.code import code_in, split_program
from lab.evaluation.task_file import read_tasks
from lab.scoring.programs import passes_tests

HEADING = 'def root(x):\n    """The root."""\n'
RIGHT = "def root(x):\n    import math\n\n    return math.isqrt(x)"
USES_MATH = "def root(x):\n    return math.isqrt(x)"


def fenced(*blocks):
    return "\nThen:\n".join(f"```python\n{block}\n```" for block in blocks)


@pytest.mark.parametrize(
    "reply",
    [
        f"Here it is:\n{RIGHT}\nThat's all, isn't it?",
        f"Sure.\n\nimport math\n\n{USES_MATH}\n\nroot(9) gives 3.\nDone",
        f"Here: ```python\n{RIGHT}```",
        f"~~~ Python\n{RIGHT}\n~~~",
        "1. The code:\n\n   ```\n   def root(x):\n       return int(x ** 0.5)\n   ```",
        "    y = x ** 0.5\n    return int(y)\n",
        "if x < 0:\n        return None\n    return int(x ** 0.5)",
        "return int(x ** 0.5)",
        "The body is:\n\n    y = x ** 0.5\n    return int(y)\n\nIt's short.",
        fenced("    return int(x ** 0.5)"),
        fenced("import math", USES_MATH),
        fenced(RIGHT, "def main():\n    print(root(int(input())))\nmain()", ">>> root(4)\n2") + "\n```\nhello\n```",
        fenced(f"{RIGHT}\nassert root(2) == 7\nvalue = root('bad')\nprint(value)"),
        fenced("def root(x:\n    oops", RIGHT),
        fenced("def root(x):\n    return 0", RIGHT),
        fenced("def root(x):\n    return TABLE[x]\nN = 9\nTABLE = {}\nfor n in range(N):\n    TABLE[n * n] = n"),
        fenced(f"from __future__ import annotations\n{RIGHT}\nif __name__ == '__main__':\n    input()"),
        fenced("def root[T](x: T):\n    return int(x ** 0.5)"),
    ],
)
def test_a_right_function_is_right_however_it_is_set_out(reply):
    verdict = asyncio.run(passes_tests(reply, HEADING, "assert root(49) == 7"))
    assert (verdict.correct, verdict.reason) == (True, "")


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (fenced(RIGHT, "def root(x):\n    return 0"), False),
        (fenced("def root(x):\n    return (x"), False),
        ("Here:\ndef root(x):\n    y = 7\n    return y +\nBye.", False),
        ("I cannot do that.", None),
        (fenced("import numpy\ndef root(x):\n    return numpy.sqrt(x)"), None),
        (fenced("import threading\ndef root(x):\n    threading.Thread().start()"), None),
    ],
)
def test_what_the_sandbox_lacks_is_unscored_and_a_mistake_is_wrong(reply, verdict):
    assert asyncio.run(passes_tests(reply, HEADING, "assert root(49) == 7")).correct is verdict


def test_a_variable_that_the_tests_read_is_kept():
    assert (
        code_in(fenced("def f(): return 1\ntotal = f()\nother = f()"), "assert total")
        == "def f(): return 1\ntotal = f()"
    )


@pytest.mark.parametrize("fence", ["```", "``` python", "~~~py", "```Python title=a.py"])
def test_a_program_is_found_in_any_fence(fence):
    assert split_program(f"So:\n{fence}\nprint(1)\n{fence[:3]}") == ("So:", "print(1)")
    assert split_program("It gave:\n```\n[1, 2]\n```")[1] == ""


def test_humaneval_is_read_as_it_is_published(tmp_path):
    row = {"task_id": "HumanEval/0", "prompt": HEADING, "entry_point": "root", "canonical_solution": "    return 7\n"}
    row["test"] = "def check(candidate):\n    assert candidate(49) == 7\n"
    (file := tmp_path / "HumanEval.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    (task,) = read_tasks(str(file), pytest.fail)
    verdicts = [asyncio.run(passes_tests(body, task.setup, task.tests)) for body in ("    return 7\n", "return 8")]
    assert (task.id, [one.correct for one in verdicts]) == ("HumanEval/0", [True, False])
