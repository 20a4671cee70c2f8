"""What shells and terminals do differently."""

import builtins
import io
import json
import sys
from pathlib import Path

import pytest

import main
from agent.core.team import Member
from runtime.terminal import line_input
from tests.support import ROOT


def test_a_pattern_that_the_shell_left_alone_is_expanded(cli, encoders, docs):
    for name in ("a.md", "b.md", "c.txt", "[1].txt", "deep/d.md"):
        docs.write(name, f"About {name}.")
    cli("rag", "index", "docs/*.md", "docs/[1].txt")
    assert sorted(Path(one["source"]).name for one in json.loads(cli("rag", "list", "--json").stdout)) == [
        "[1].txt",
        "a.md",
        "b.md",
    ]
    assert "*.pdf" in cli("rag", "index", "docs/*.pdf").stderr


def test_on_windows_the_prompt_works_while_the_output_is_redirected(monkeypatch, capsys):
    monkeypatch.setattr(line_input, "_IS_WINDOWS", True)
    monkeypatch.setattr(line_input, "at_terminal", lambda: True)
    monkeypatch.setattr(sys, "__stdout__", io.StringIO())
    monkeypatch.setattr(sys, "stdin", io.StringIO("2\n"))
    assert (line_input.read_line("Choose: "), *capsys.readouterr()) == ("2", "", "Choose: ")


def test_ctrl_c_during_the_first_imports_ends_quietly(monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    with pytest.raises(SystemExit, match="130"), monkeypatch.context() as patch:
        patch.setattr(builtins, "__import__", interrupted)
        main.main()


def test_a_team_file_may_still_be_in_its_code_fence():
    original = ROOT / "examples" / "help_desk.toml"
    Path("team.toml").write_text(
        f"Here it is:\n\n```toml title=x\n{original.read_text('utf-8')}```\nEnjoy.", encoding="utf-8"
    )
    assert Member.from_file("team.toml") == Member.from_file(original)
