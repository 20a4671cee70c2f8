import ast
import json
import os
import subprocess
import sys

import pytest

from tests.support import ROOT


def test_no_text_is_read_or_written_without_an_encoding():
    """Ruff has this rule too, but sees only the calls whose object it can tell to be a path."""
    files = [file for folder in ROOT.glob("[a-z]*/__init__.py") for file in folder.parent.rglob("*.py")]
    calls = [
        (file, node) for file in files for node in ast.walk(ast.parse(file.read_bytes())) if type(node) is ast.Call
    ]
    assert [
        f"{file}:{call.lineno}"
        for file, call in calls
        if (name := getattr(call.func, "attr", "")) in ("read_text", "write_text")
        and len(call.args) == (name == "write_text")
        and "encoding" not in [keyword.arg for keyword in call.keywords]
    ] == []


@pytest.mark.parametrize("as_json", [[], ["--json"]])
def test_chinese_comes_through_a_pipe_whatever_the_code_page(model, as_json):
    model.script("你好，世界")
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, ROOT / "main.py", "run", "direct", "Hi", *as_json]
    output = subprocess.check_output(command, env=os.environ | plain, stdin=subprocess.DEVNULL)
    assert (json.loads(output)["answer"] if as_json else output.decode().strip()) == "你好，世界"
    assert output.isascii() or not (as_json and os.name == "nt")
