"""The providers that LLM_PROVIDER can name. To add one, add an entry to PRESETS: the settings and `setup` read it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from runtime.i18n import translate_later

EMBEDDED_CONTEXT_TOKENS = 8192

Options = dict[str, Any]


def _in_the_template(thinks: bool) -> Options:
    return {"chat_template_kwargs": {"enable_thinking": thinks}}


def _as_a_flag(thinks: bool) -> Options:
    return {"enable_thinking": thinks}


def _as_an_effort(thinks: bool) -> Options:
    return {"reasoning_effort": "medium" if thinks else "none"}


def _as_a_type(thinks: bool) -> Options:
    return {"thinking": {"type": "enabled" if thinks else "disabled"}}


@dataclass(frozen=True)
class Provider:
    name: str
    title: str = ""  # as `setup` lists it
    base_url: str = ""
    model: str | None = None  # None: the first model that the server lists
    key_variable: str | None = None
    needs_key: bool = False
    context_tokens: int | None = None  # None: unknown, so the prompt is only cut once the server refuses it
    json_mode: Literal["grammar", "json_schema", "json_object"] = "json_object"
    max_tokens_field: str = "max_tokens"
    thinking: Callable[[bool], Options] = _in_the_template  # how it is told LLM_THINKING
    thinks_past_temperature: bool = False  # it thinks unless told not to, and then ignores the temperature
    defaults: Options = field(default_factory=dict)  # sent with each request, unless a setting says otherwise
    api_key: str | None = field(default=None, repr=False)


PRESETS = {
    provider.name: provider
    for provider in (
        Provider(
            "local", translate_later("Embedded model: no key; a download of about 2 GB; slow, and makes mistakes"),
            context_tokens=EMBEDDED_CONTEXT_TOKENS, json_mode="grammar",
        ),
        Provider(
            "deepseek", "DeepSeek", "https://api.deepseek.com", "deepseek-flash",
            key_variable="DEEPSEEK_API_KEY", needs_key=True, thinking=_as_a_type, thinks_past_temperature=True,
        ),
        Provider(
            "ollama", translate_later("Ollama, on this computer"), "http://127.0.0.1:11434/v1",
            context_tokens=4096, json_mode="json_schema", thinking=_as_an_effort,
        ),
        Provider(
            "openai", "OpenAI", "https://api.openai.com/v1", "gpt-5.6",
            key_variable="OPENAI_API_KEY", needs_key=True, thinking=_as_an_effort,
            max_tokens_field="max_completion_tokens",
        ),
        Provider(
            "siliconflow", translate_later("SiliconFlow"), "https://api.siliconflow.cn/v1", "Qwen/Qwen3-8B",
            key_variable="SILICONFLOW_API_KEY", needs_key=True, thinking=_as_a_flag,
        ),
        Provider(
            "dashscope", translate_later("DashScope (Alibaba Cloud)"),
            "https://dashscope.aliyuncs.com/compatible-mode/v1", "qwen-plus",
            key_variable="DASHSCOPE_API_KEY", needs_key=True, thinking=_as_a_flag,
        ),
        Provider("vllm", "vLLM", "http://127.0.0.1:8000/v1", key_variable="VLLM_API_KEY", json_mode="json_schema"),
        Provider("custom", translate_later("Another OpenAI-compatible server")),
    )
}  # fmt: skip
