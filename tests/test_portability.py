import ast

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
