import json
import os
from pathlib import Path

import pytest

from runtime.settings import get_settings
from tests.support.model import calculate, refuse


@pytest.fixture(autouse=True)
def no_mcp_servers(configure):
    Path("mcp.json").write_text('{"mcpServers": {}}', encoding="utf-8")
    configure(MCP_CONFIG="mcp.json")


def test_each_entry_runs_and_returns_to_the_menu(cli, model):
    model.script("one", {"steps": ["s"]}, "r", "two", "three", {"critique": "", "approved": True}, "four")
    result = cli(typed="１\na\n99\n2\nplan it\n3\nwrite it\n4\nhello\n退出\n0\n")
    assert (result.returncode, result.stdout.split()) == (0, ["one", "two", "three", "four"])
    assert "739214" in model.text(0)
    assert "Type a number" in result.stderr


def test_an_error_returns_to_the_menu_and_the_end_of_input_leaves_it(cli, model):
    model.script(refuse(401, "no"), "fine")
    result = cli(typed="1\nfirst\n1\nsecond")
    assert (result.returncode, result.stdout) == (0, "fine\n")


@pytest.mark.parametrize(("language", "word"), [("zh-Hans", "选择"), ("zh_TW", "選擇")])
def test_the_interface_is_translated(cli, configure, language, word):
    configure(PLAYGROUND_LANG=language)
    assert word in cli(typed="0\n").stderr
    assert word in cli("--help").stdout


def test_chat_commands(cli, model):
    model.otherwise = "ok"
    result = cli("chat", typed="/help\nalpha\n/verbose\nbeta\n/reset\n/nope\ngamma\n/quit\nnever\n")
    assert "/reset" in result.stderr
    assert "Model call" in result.stderr
    assert ["alpha" in model.text(index) for index in range(len(model.requests))] == [True, True, False]
    cli("chat", "--resume", typed="delta\n")
    assert "gamma" in model.text(-1)


def test_setup_writes_a_private_file_and_keeps_other_lines(cli, home):
    home.mkdir()
    (home / ".env").write_bytes("# mine\r\nTOOL_TIMEOUT=9\r\nLLM_BASE_URL=http://127.0.0.1:1".encode("utf-16"))
    result = cli("setup", typed="2\n“sk-curly-quoted”\nsk-the#real-key\n\n")
    settings = get_settings()
    assert "curly quotes" in result.stderr
    assert "real-key" not in result.stderr
    assert (settings.llm_provider, settings.llm_base_url, settings.tool_timeout) == ("deepseek", None, 9)
    assert settings.llm_api_key.get_secret_value() == "sk-the#real-key"
    assert os.name != "posix" or (home / ".env").stat().st_mode & 0o777 == 0o600


def test_setup_offers_a_key_that_it_finds_without_copying_it(cli, home, configure):
    configure(DEEPSEEK_API_KEY="sk-already-here")
    assert "DEEPSEEK_API_KEY is set" in cli("setup", typed="2\ny\n\n").stderr
    assert (home / ".env").read_text(encoding="utf-8") == "LLM_PROVIDER=deepseek\n"


def test_an_unfinished_setup_changes_nothing(cli, home):
    assert cli("setup", typed="2\n").returncode == 2
    assert not (home / ".env").exists()


def test_doctor_shows_sources_and_hides_keys(cli, model):
    Path(".env").write_text("LLM_TIMEOUT=30\nLLM_MODLE=x\n", encoding="utf-8")
    cli("trust", "--yes")
    model.script(calculate("4817 * 2953"), "It is 14,224,601.")
    result = cli("doctor")
    assert result.returncode == 0
    for expected in (f"LLM_TIMEOUT=30 (from {Path('.env').absolute()})", "Is LLM_MODEL meant", "Native tool calling"):
        assert expected in result.stdout
    assert "sk-test" not in result.stdout


def test_doctor_notices_a_model_that_never_sees_its_own_call(cli, model):
    model.otherwise = lambda body: calculate("4817 * 2953")
    assert "did not answer from the result" in cli("doctor").stdout


def test_doctor_goes_on_after_a_failure(cli, model):
    model.script(refuse(401, "no"))
    result = cli("doctor", "--json")
    statuses = {finding["check"]: finding["status"] for finding in json.loads(result.stdout)}
    assert (result.returncode, statuses["model"], statuses["stores"]) == (1, "failed", "ok")


def test_commands_as_an_input_method_types_them(cli, model):
    model.otherwise = "ok"
    result = cli(typed="1\nａ\n4\n／verbose\n、help\n離開。\n0\n")
    assert (len(model.requests), "739214" in model.text(0)) == (1, True)
    assert "Verbose trace is on" in result.stderr
    assert "/reset" in result.stderr


def test_typers_own_words_are_translated(cli, configure):
    configure(PLAYGROUND_LANG="zh-Hans")
    assert "缺少参数 'AGENT'" in cli("run").stderr
    assert cli("runs", "show", "--help").stdout.startswith("用法：")


def test_a_narrow_terminal_splits_no_name_or_number(cli, model, configure):
    from runtime.terminal import screen

    configure(COLUMNS=80)
    screen._console.cache_clear()
    model.otherwise = "A long way round to say that the power comes to 815730721."
    shown = cli("compare", "13^8?", "--agents", "orchestrator", "--expect", "815730721").stdout
    screen._console.cache_clear()
    assert {"815730721.", "orchestrator", "answered"} <= set(shown.split())
