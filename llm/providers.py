"""The providers that have a preset, and how the settings select one."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import urlsplit

from pydantic import SecretStr

from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Settings

EMBEDDED_CONTEXT_TOKENS = 8192


def _in_the_template(thinks: bool) -> Json:
    return {"chat_template_kwargs": {"enable_thinking": thinks}}


def _as_a_flag(thinks: bool) -> Json:
    return {"enable_thinking": thinks}


def _as_an_effort(thinks: bool) -> Json:
    return {"reasoning_effort": "medium" if thinks else "none"}


def _as_a_type(thinks: bool) -> Json:
    return {"thinking": {"type": "enabled" if thinks else "disabled"}}


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str = ""
    model: str | None = None  # None: the first model that the server lists
    key_variable: str | None = None
    needs_key: bool = False
    context_tokens: int | None = None  # None: unknown, so the prompt is only cut once the server refuses it
    json_mode: Literal["grammar", "json_schema", "json_object"] = "json_object"
    max_tokens_field: str = "max_tokens"
    thinking: Callable[[bool], Json] = _in_the_template  # how it is told LLM_THINKING
    defaults: Json = field(default_factory=dict)  # sent with each request, unless a setting says otherwise
    api_key: str | None = field(default=None, repr=False)


PRESETS = {
    provider.name: provider
    for provider in (
        Provider("local", context_tokens=EMBEDDED_CONTEXT_TOKENS, json_mode="grammar"),
        Provider(
            "deepseek", "https://api.deepseek.com", "deepseek-flash", "DEEPSEEK_API_KEY", True, thinking=_as_a_type
        ),
        Provider(
            "ollama", "http://127.0.0.1:11434/v1", context_tokens=4096, json_mode="json_schema", thinking=_as_an_effort
        ),
        Provider(
            "openai",
            "https://api.openai.com/v1",
            "gpt-5.6",
            "OPENAI_API_KEY",
            needs_key=True,
            max_tokens_field="max_completion_tokens",
            thinking=_as_an_effort,
        ),
        Provider(
            "siliconflow",
            "https://api.siliconflow.cn/v1",
            "Qwen/Qwen3-8B",
            "SILICONFLOW_API_KEY",
            needs_key=True,
            thinking=_as_a_flag,
        ),
        Provider(
            "dashscope",
            "https://dashscope.aliyuncs.com/compatible-mode/v1",
            "qwen-plus",
            "DASHSCOPE_API_KEY",
            needs_key=True,
            thinking=_as_a_flag,
        ),
        Provider("vllm", "http://127.0.0.1:8000/v1", key_variable="VLLM_API_KEY", json_mode="json_schema"),
        Provider("custom"),
    )
}


def resolve_provider(settings: Settings) -> Provider:
    """The preset that the settings name or imply, with its address and key filled in."""
    preset = PRESETS[settings.llm_provider or _implied_by(settings.llm_base_url)]
    context_tokens = settings.llm_context_tokens or preset.context_tokens
    if preset.name == "local":
        return replace(preset, context_tokens=context_tokens, defaults=_embedded_defaults(settings))
    base_url = (settings.llm_base_url or preset.base_url).removesuffix("/chat/completions")
    if not base_url:
        raise UsageError(t("LLM_PROVIDER=custom needs LLM_BASE_URL. Set it, or run `playground setup`."))
    at_home = _origin(base_url) == _origin(preset.base_url)
    # A hosted provider's own key goes to that provider only; vLLM has no address of its own.
    key = settings.llm_api_key or (usual_key(preset, settings) if at_home or not preset.needs_key else None)
    if key is None and preset.needs_key and at_home:
        raise UsageError(
            t(
                "{provider} needs an API key. Set LLM_API_KEY or {variable}, or run `playground setup`.",
                provider=preset.name,
                variable=preset.key_variable,
            )
        )
    api_key = key.get_secret_value() if key else None
    return replace(preset, base_url=base_url, api_key=api_key, context_tokens=context_tokens)


def _embedded_defaults(settings: Settings) -> Json:
    """Greedy, so that a run can be repeated. A model that thinks needs room, and goes in circles when greedy."""
    if settings.llm_thinking:
        return {"temperature": 0.6, "max_tokens": 4096}
    return {"temperature": 0, "max_tokens": 1024, **_in_the_template(thinks=False)}


def usual_key(preset: Provider, settings: Settings) -> SecretStr | None:
    return getattr(settings, preset.key_variable.lower()) if preset.key_variable else None


def _implied_by(base_url: str | None) -> str:
    if base_url is None:
        return "local"
    if urlsplit(base_url).port == 11434:
        return "ollama"
    hosted = (preset for preset in PRESETS.values() if preset.needs_key)
    return next((preset.name for preset in hosted if _origin(preset.base_url) == _origin(base_url)), "custom")


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()
