from pathlib import Path

import pytest

from llm.backends.selection import resolve_provider
from llm.llm_client import LLMClient
from runtime.errors import UsageError
from runtime.settings import Settings, get_settings
from tests.support import ROOT


def test_environment_beats_working_folder_beats_home(home, configure):
    home.mkdir()
    (home / ".env").write_text("LLM_MODEL=home\nPLANNER_MODEL=home\nEXECUTOR_MODEL=home\n", encoding="utf-8")
    Path(".env").write_text("LLM_MODEL=here\nPLANNER_MODEL=here\nEXECUTOR_MODEL=\n", encoding="utf-8")
    configure(LLM_MODEL="outside", PLANNER_MODEL="")
    settings = get_settings()
    assert (settings.llm_model, settings.planner_model, settings.executor_model) == ("outside", "here", "home")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk"])
def test_env_file_as_notepad_saves_it(encoding, configure):
    Path(".env").write_bytes('LLM_MODEL = "模型"  # 注释\r\n\r\nexport LLM_TIMEOUT=5\r\n'.encode(encoding))
    configure()
    assert (get_settings().llm_model, get_settings().llm_timeout) == ("模型", 5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("LLM_API_KEY=“sk-secret-value”", "curly quotes"),
        ("LLM_API_KEY=sk-secret-value 。", "non-ASCII"),
        ("\nLLM_API_KEY：sk-secret-value", "line 2"),
        ('LLM_API_KEY="sk-secret-value', "line 1"),
        ("PROFILE_BIG_PRICE_INPUT: 9", "line 1"),
        ("LLM_TIMEOUT=soon", "LLM_TIMEOUT"),
        ("LLM_BASE_URL=localhost:11434", "http://"),
        ("LLM_PROVIDER=deepsek", "'deepseek'"),
        ("LLM_EXTRA_BODY={oops", "JSON object"),
        ('MCP_CONFIG="C:\\tools\\new.json"', "single quotes"),
    ],
)
def test_a_wrong_setting_is_named_without_its_value(line, message, configure, home):
    home.mkdir()
    (home / ".env").write_text(line, encoding="utf-8")
    configure()
    with pytest.raises(UsageError, match=message) as raised:
        get_settings()
    assert "sk-secret" not in str(raised.value)
    assert ".env" in str(raised.value)


@pytest.mark.parametrize(
    ("values", "name", "key"),
    [
        ({}, "local", None),
        ({"deepseek_api_key": "found"}, "local", None),
        ({"llm_provider": "DeepSeek", "deepseek_api_key": "found"}, "deepseek", "found"),
        ({"llm_base_url": "https://api.deepseek.com/v1", "deepseek_api_key": "found"}, "deepseek", "found"),
        ({"llm_provider": "deepseek", "llm_base_url": "http://127.0.0.1:1", "deepseek_api_key": "k"}, "deepseek", None),
        ({"llm_base_url": "http://127.0.0.1:1/v1", "openai_api_key": "found"}, "custom", None),
        ({"llm_base_url": "http://localhost:11434/v1"}, "ollama", None),
    ],
)
def test_a_providers_key_goes_only_to_that_provider(values, name, key):
    provider = resolve_provider(Settings(**values))
    assert (provider.name, provider.api_key) == (name, key)


def test_a_saved_key_does_not_follow_another_endpoint(home, configure):
    home.mkdir()
    (home / ".env").write_text("LLM_PROVIDER=deepseek\nLLM_API_KEY=sk-for-deepseek\n", encoding="utf-8")
    configure(LLM_PROVIDER="deepseek")
    assert get_settings().llm_api_key is not None
    configure(LLM_BASE_URL="http://127.0.0.1:1/v1")
    assert get_settings().llm_api_key is None


def test_a_missing_key_names_its_variable():
    with pytest.raises(UsageError, match="DEEPSEEK_API_KEY"):
        resolve_provider(Settings(llm_provider="deepseek"))


def test_a_role_falls_back_through_the_models():
    def planner(**values):
        return LLMClient(Settings(llm_provider="deepseek", llm_api_key="k", **values)).model_for("planner")

    assert planner() == "deepseek-flash"
    assert planner(chat_agent_model="c") == "c"
    assert planner(chat_agent_model="c", llm_model="m") == "m"
    assert planner(llm_model="m", planner_model="p") == "p"


def test_every_setting_is_documented():
    root = ROOT
    for page in (root / "docs" / "settings.md", root / ".env.example"):
        text = page.read_text(encoding="utf-8")
        assert [name for name in Settings.model_fields if name.upper() not in text] == []


@pytest.mark.parametrize(("first", "added"), [("utf-8", "utf-16-le"), ("utf-16", "gbk")])
def test_a_file_that_two_programs_have_written_is_refused_and_not_half_read(configure, first, added):
    start, end = "# 上面\r\nLLM_TIMEOUT=7\r\n".encode(first), '$env:LLM_MODEL="通义千问"\r\n'.encode(added)
    Path(".env").write_bytes(start + end)
    configure()
    with pytest.raises(UsageError, match="two encodings"):
        get_settings()


def test_a_path_may_start_with_a_tilde_that_is_no_user(configure):
    configure(PLAYGROUND_HOME="~no-such-user", MCP_CONFIG="~no-such-user.json")
    assert get_settings().playground_home.name.endswith("no-such-user")  # Windows takes it for a user
