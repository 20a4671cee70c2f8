"""Every setting, validated, with a record of where its value came from."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    create_model,
)

from runtime import secrets
from runtime.errors import UsageError
from runtime.i18n import LANGUAGES, language_of, t
from runtime.network import host_pattern
from runtime.sources import environment
from runtime.sources.environment import Layer
from runtime.sources.person import acting_as, person
from runtime.sources.providers import PRESETS
from runtime.sources.trust import OUR_NAMES
from runtime.text.names import listed_names
from runtime.text.strings import as_choice

T = TypeVar("T")

_CURLY_QUOTES = "“”‘’「」"

# A key, and the settings that say where it is sent.
_KEY_ENDPOINTS = {
    "LLM_API_KEY": ("LLM_BASE_URL", "LLM_PROVIDER"),
    "EMBEDDING_API_KEY": ("EMBEDDING_BASE_URL",),
    "RAG_RERANK_API_KEY": ("RAG_RERANK_BASE_URL",),
    "IMAGE_API_KEY": ("IMAGE_BASE_URL",),
    "TAVILY_API_KEY": ("TAVILY_BASE_URL",),
    "LINE_CHANNEL_ACCESS_TOKEN": ("LINE_BASE_URL",),
}


def web_address(value: str) -> str:
    if re.search("[：／。．]", value):
        raise ValueError(t("it has full-width punctuation; type it in English input mode"))
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or " " in value or parts.port == 0:
        raise ValueError(t("write an address that starts with http:// or https://"))
    secrets.guard(parts.password or "")
    return value.rstrip("/")


def _header_safe(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", key.get_secret_value()):
        raise ValueError(t("a key has no spaces and no non-ASCII characters; copy it again"))
    return key


def _contact(value: str) -> str:
    if not re.fullmatch(r"[ -'*-~]+", value):
        raise ValueError(t("write an e-mail or web address, in ASCII and without brackets"))
    return value


def _json_object(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError(t('write a JSON object, such as {"top_p": 0.9}')) from None


def _hosts(value: object) -> object:
    listed = re.findall(r"""[^\s,;，；、"']+""", value) if isinstance(value, str) else value
    return tuple(map(host_pattern, listed)) if isinstance(listed, list | tuple) else listed


def _names(value: object) -> object:
    return listed_names(value) if isinstance(value, str) else value


def _language(value: str) -> str:
    if (known := language_of(value)) is None:
        raise ValueError(t("choose one of {choices}", choices=", ".join(LANGUAGES)))
    return known


def _provider(name: str) -> str:
    if name not in PRESETS:
        raise ValueError(t("choose one of {choices}", choices=", ".join(map(repr, PRESETS))))
    return name


Url = Annotated[str, AfterValidator(web_address)]
Key = Annotated[SecretStr, AfterValidator(_header_safe)]
UserPath = Annotated[Path, AfterValidator(lambda path: environment.user_path(path).absolute())]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Price = Annotated[float, Field(ge=0, le=1e9)]
_AnyCase = BeforeValidator(as_choice)

if TYPE_CHECKING:
    _ProviderKeys = BaseModel
else:  # a field for each provider's own key, such as deepseek_api_key
    _ProviderKeys = create_model(
        "_ProviderKeys",
        __config__=ConfigDict(defer_build=True),
        **{preset.key_variable.lower(): (Key | None, None) for preset in PRESETS.values() if preset.key_variable},
    )


class Settings(_ProviderKeys):
    """One field for each setting, named as its variable is but in lower case. See docs/settings.md."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    playground_home: UserPath = Field(default_factory=environment.home)
    playground_lang: Annotated[str, AfterValidator(_language)] | None = None

    llm_provider: Annotated[str, AfterValidator(_provider), _AnyCase] | None = None
    llm_base_url: Url | None = None
    llm_api_key: Key | None = None
    llm_model: str | None = None
    llm_timeout: Seconds = 600
    llm_throttle_wait: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 120
    llm_max_tokens: Annotated[int, Field(gt=0)] | None = None
    llm_temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    llm_context_tokens: Annotated[int, Field(ge=256)] | None = None
    llm_extra_body: Annotated[dict[str, Any], BeforeValidator(_json_object)] = Field(default_factory=dict)
    llm_tool_mode: Annotated[Literal["auto", "native", "prompted"], _AnyCase] = "auto"
    llm_thinking: Annotated[bool | None, _AnyCase] = None
    llm_price_input: Price | None = None
    llm_price_output: Price | None = None
    llm_price_cached: Price | None = None

    react_agent_model: str | None = None
    planner_model: str | None = None
    executor_model: str | None = None
    reflection_executor_model: str | None = None
    reflection_reviewer_model: str | None = None
    chat_agent_model: str | None = None
    memory_model: str | None = None

    embedding_base_url: Url | None = None
    embedding_api_key: Key | None = None
    embedding_model: str | None = None
    embedding_max_tokens: Annotated[int, Field(ge=32)] | None = None
    embedding_price_input: Price | None = None
    rag_rerank_price_input: Price | None = None
    rag_rerank_base_url: Url | None = None
    rag_rerank_api_key: Key | None = None
    rag_rerank_model: str | None = None
    chroma_url: Url | None = None

    hf_home: UserPath | None = None
    hf_endpoint: Url | None = None
    tiktoken_vocabulary_url: Url | None = None

    tool_timeout: Seconds = 60
    mcp_server_url: Url | None = None
    mcp_config: UserPath | None = None
    mcp_connect_timeout: Seconds = 15
    sql_database: UserPath | None = None
    http_allowed_hosts: Annotated[tuple[str, ...], BeforeValidator(_hosts)] = ()
    approve_tools: Annotated[tuple[str, ...], BeforeValidator(_names)] = ()
    sandbox: Annotated[Literal["wasm", "bubblewrap"], _AnyCase] = "wasm"
    skills_dir: UserPath | None = None
    hide_model: Annotated[bool | None, _AnyCase] = None
    image_model: str | None = None
    image_base_url: Url | None = None
    image_api_key: Key | None = None
    tavily_api_key: Key | None = None
    tavily_base_url: Url = "https://api.tavily.com"
    wikipedia_base_url: Url = "https://{lang}.wikipedia.org"
    wikipedia_contact: Annotated[str, AfterValidator(_contact)] | None = None
    weather_base_url: Url = "https://api.open-meteo.com"
    geocoding_base_url: Url = "https://geocoding-api.open-meteo.com"

    playground_api_token: Key | None = None
    line_channel_secret: Key | None = None
    line_channel_access_token: Key | None = None
    line_base_url: Url | None = None

    def model_post_init(self, _context: object) -> None:
        secrets.guard_named(self.llm_extra_body)
        for _, value in self:
            if isinstance(value, SecretStr):
                secrets.guard(value.get_secret_value())


class PersonalSettings(Settings):
    """The owner's settings, with the home folder of one account."""


@cache
def owners_settings() -> Settings:
    with acting_as(None):
        return load_settings(environment.layers())


def get_settings() -> Settings:
    return _with_home(who.home) if (who := person.get()) else owners_settings()


@cache
def _with_home(home: Path) -> Settings:
    return in_home(owners_settings(), home)


def in_home(settings: Settings, home: Path) -> Settings:
    values = dict(settings) | {"playground_home": home, "chroma_url": None}
    return PersonalSettings.model_construct(settings.model_fields_set, **values)


class Shared(Generic[T]):
    """Makes its object on first use, and keeps one for each `Settings`. None stands for the process's own.

    A `personal` object is a store, so each account has its own. Any other serves them all.
    """

    def __init__(self, make: Callable[[Settings | None], T], *, personal: bool = False) -> None:
        self._make, self._personal, self._made = make, personal, dict[int, tuple[Settings | None, T]]()

    def __call__(self, settings: Settings | None = None) -> T:
        if settings is None and person.get():
            settings = get_settings()
        if isinstance(settings, PersonalSettings):
            settings = _with_home(settings.playground_home) if self._personal else None
        if id(settings) not in self._made:  # the settings are kept too, so that no other object can get their id
            with acting_as(None):
                self._made.setdefault(id(settings), (settings, self._make(settings)))
        return self._made[id(settings)][1]

    def cache_clear(self) -> None:
        self._made.clear()


def reload_settings() -> None:
    for cached in (environment.layers, owners_settings, _with_home):
        cached.cache_clear()


def load_settings(layers: Sequence[Layer]) -> Settings:
    for layer in layers:
        _check_file(layer)
    chosen = origins(layers)
    for name, layer in chosen.items():
        _check_spelling(name, layer)
    values: dict[str, Any] = {name.lower(): layer.values[name] for name, layer in chosen.items()}
    try:
        return Settings(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]).upper()
        reason = problem["msg"].removeprefix("Value error, ")
        raise _wrong(name, chosen[name], reason) from None


def origins(layers: Sequence[Layer]) -> dict[str, Layer]:
    """The layer that gives each setting its value."""
    chosen: dict[str, Layer] = {}
    for name in map(str.upper, Settings.model_fields):
        for position, layer in enumerate(layers):
            if name in layer.values and not _set_for_another_endpoint(name, layer, layers[:position]):
                chosen[name] = layer
                break
    return chosen


def _set_for_another_endpoint(name: str, layer: Layer, stronger: Sequence[Layer]) -> bool:
    """A key written beside one endpoint does not follow when a stronger layer names another."""
    endpoint = _KEY_ENDPOINTS.get(name, ())
    if not any(part in layer.values for part in endpoint):
        return False

    def value(source: Layer, part: str) -> str:
        return source.values.get(part, "").rstrip("/").lower()

    for part in endpoint:  # the most exact part comes first, and decides when the key's layer has it
        override = next((value(other, part) for other in stronger if part in other.values), None)
        if override is not None and override != value(layer, part):
            return True
        if part in layer.values:
            break
    return False


def check_readable(layer: Layer) -> None:
    if layer.unreadable == environment.TWO_ENCODINGS:
        raise UsageError(
            t(
                "{path} has lines in two encodings, as PowerShell's >> leaves them. "
                "Open it in an editor, type the garbled lines again, and save it as UTF-8.",
                path=layer.source,
            )
        )
    if layer.unreadable:
        raise UsageError(
            t("Cannot read {path} ({reason}). Fix or remove it.", path=layer.source, reason=layer.unreadable)
        )


def not_trusted(layer: Layer) -> UsageError:
    return UsageError(
        t(
            "{path} could start a program or name an address. Run `playground trust` here to look at it.",
            path=layer.source,
        )
    )


def _check_file(layer: Layer) -> None:
    check_readable(layer)
    if layer.awaits_trust:
        raise not_trusted(layer)
    for number, line in layer.bad_lines.items():
        # The file may also serve other programs, in their own syntax.
        if any(map(OUR_NAMES.fullmatch, re.findall(r"[A-Z0-9_]+", line.upper()))):
            raise UsageError(
                t(
                    "{path}, line {line}: write the setting as NAME=value, with a plain = and closed quotes.",
                    path=layer.source,
                    line=number,
                )
            )


def _check_spelling(name: str, layer: Layer) -> None:
    value = layer.values[name]
    if value[0] in _CURLY_QUOTES or value[-1] in _CURLY_QUOTES or (value[0] == "{" and "“" in value[:3]):
        raise _wrong(name, layer, t("it has curly quotes; use straight ones, or none"))
    if name != "LLM_EXTRA_BODY" and not value.replace("\u3000", " ").isprintable():
        raise _wrong(name, layer, t("it has a hidden character; put a Windows path in single quotes, or none"))


def _wrong(name: str, layer: Layer, reason: str) -> UsageError:
    return UsageError(t("{name} (from {source}) is wrong: {reason}.", name=name, source=layer.source, reason=reason))
