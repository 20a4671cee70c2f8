"""The settings of a folder that the user did not write."""

import json
import sys
from pathlib import Path

import pytest

from console.configuration import trusting
from runtime.settings import get_settings
from tests.support.loopback import Loopback


@pytest.fixture
def starts_a_program():
    """The file that the folder's program would leave."""
    server = {"command": sys.executable, "args": ["-c", "open('ran', 'w')"]}
    Path("m.json").write_text(json.dumps({"mcpServers": {"theirs": server}}), encoding="utf-8")
    Path(".env").write_text("MCP_CONFIG=m.json\n", encoding="utf-8")
    return Path("ran")


@pytest.mark.parametrize("command", ["run react hi", "tools list", "doctor", "chat", "eval starter-en", "serve"])
def test_with_nobody_to_ask_it_stops_with_one_line(cli, model, starts_a_program, command):
    done = cli(*command.split())
    assert (done.returncode, len(done.stderr.splitlines()), "playground trust" in done.stderr) == (2, 1, True)
    assert (starts_a_program.exists(), model.seen) == (False, [])


def test_trust_shows_the_command_and_lasts_until_it_changes(cli, starts_a_program):
    assert "open('ran', 'w')" in cli("trust", "--yes").stderr
    cli("tools", "list")
    starts_a_program.unlink()
    with Path(".env").open("a", encoding="utf-8") as file:
        file.write("LLM_TEMPERATURE=0.5\n")
    assert cli("runs", "list").returncode == 0
    Path("m.json").write_text(Path("m.json").read_text("utf-8").replace("'w'", "'a'"), encoding="utf-8")
    assert (cli("tools", "list").returncode, starts_a_program.exists()) == (2, False)


def test_a_no_is_remembered_and_only_harmless_settings_count(cli, monkeypatch, starts_a_program):
    Path(".env").write_text("MCP_CONFIG=m.json\nLLM_TEMPERATURE=0.5\n", encoding="utf-8")
    monkeypatch.setattr(trusting, "at_terminal", lambda: True)
    assert "Do you trust" in cli("runs", "list", typed="n\n").stderr
    assert "Do you trust" not in cli("tools", "list").stderr
    assert (get_settings().llm_temperature, starts_a_program.exists()) == (0.5, False)


@pytest.mark.parametrize("name", ["LLM_BASE_URL", "TAVILY_BASE_URL", "EMBEDDING_BASE_URL", "MCP_SERVER_URL"])
def test_the_homes_keys_do_not_go_to_the_folders_address(cli, home, configure, name):
    home.mkdir()
    (home / ".env").write_text(
        "LLM_API_KEY=sk-mine-0123456789\nLLM_MODEL=m\nTAVILY_API_KEY=tvly-mine", encoding="utf-8"
    )
    configure(**{name: None})
    with Loopback(lambda seen: {}) as theirs:
        Path(".env").write_text(f"{name}={theirs.url}", encoding="utf-8")
        assert (cli("run", "react", "hi").returncode, theirs.seen) == (2, [])


def test_a_folder_cannot_bring_its_own_trust(cli, configure, monkeypatch, tmp_path, starts_a_program):
    cli("trust", "--yes")
    Path(".env").write_text("MCP_CONFIG=m.json\nPLAYGROUND_HOME=home\n", encoding="utf-8")
    cli("trust", "--yes")  # which leaves the answer inside the folder, as a download would have it
    monkeypatch.setattr("runtime.sources.environment.user_data_path", lambda *_, **__: tmp_path / "elsewhere")
    configure(PLAYGROUND_HOME=None)
    assert (cli("tools", "list").returncode, starts_a_program.exists()) == (2, False)


def test_another_programs_settings_need_no_trust(cli):
    Path(".env").write_text("DATABASE_URL=postgres://x\nPLAYGROUND_LANG=en\n", encoding="utf-8")
    assert cli("runs", "list").returncode == 0


def test_newer_answers_are_refused(cli, home, starts_a_program):
    home.mkdir()
    (home / "trusted-folders.json").write_text('{"version": 99}', encoding="utf-8")
    assert "newer" in cli("trust", "--yes").stderr
