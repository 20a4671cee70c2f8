"""How the settings select a provider, and which key it may be sent."""

from dataclasses import replace
from urllib.parse import urlsplit

from pydantic import SecretStr

from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Settings
from runtime.sources.providers import PRESETS, Provider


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
    return {"temperature": 0, "max_tokens": 1024, **PRESETS["local"].thinking(False)}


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
