"""Named models. PROFILE_FAST_MODEL is what LLM_MODEL would be for `--model fast`. So for each LLM_ setting."""

import re
from dataclasses import replace

from llm.llm_client import LLMClient, get_llm_client
from runtime import secrets
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.settings import Settings, in_home, load_settings
from runtime.sources import environment
from runtime.sources.environment import Layer
from runtime.sources.person import person

_PARTS = [name.upper().removeprefix("LLM_") for name in Settings.model_fields if name.startswith("llm_")]
_SETTING = re.compile(rf"PROFILE_(?P<profile>\w+?)_(?P<part>{'|'.join(_PARTS)})")
_OF_THE_ENDPOINT = re.compile(r"LLM_(?!TIMEOUT)\w+|(\w+_AGENT|PLANNER|MEMORY|\w*EXECUTOR|\w+_REVIEWER)_MODEL")


def client_and_model(name: str | None) -> tuple[LLMClient, str | None]:
    """What `--model NAME` stands for: the profile of that name, or else a model of the usual provider."""
    if name and (settings := _settings_of(name)):
        client = LLMClient(settings)
        return client, client.model_for("llm")
    return get_llm_client(), name


def profile_names() -> list[str]:
    settings = (_SETTING.fullmatch(name) for layer in environment.layers() for name in layer.values)
    return sorted({found["profile"].lower() for found in settings if found})


def _settings_of(name: str) -> Settings | None:
    """None if there is no profile of that name."""
    layers, profile = environment.layers(), name.upper().replace("-", "_")
    own = [_values_of(profile, layer) for layer in layers]
    given = {setting for values in own for setting in values}
    if not given:
        return None
    # So that no key goes to another server, and no model is counted at another's price.
    elsewhere = bool(given & {"LLM_PROVIDER", "LLM_BASE_URL"})

    def is_inherited(setting: str) -> bool:
        if elsewhere and _OF_THE_ENDPOINT.fullmatch(setting):
            return False
        return setting not in given and not (setting.startswith("LLM_PRICE") and "LLM_MODEL" in given)

    merged = [
        replace(layer, values={key: value for key, value in layer.values.items() if is_inherited(key)} | values)
        for layer, values in zip(layers, own, strict=True)
    ]
    try:
        settings = load_settings(merged)
    except UsageError as error:
        raise UsageError(str(error).replace("LLM_", f"PROFILE_{profile}_", 1)) from None
    return in_home(settings, who.home) if (who := person.get()) else settings


def _values_of(profile: str, layer: Layer) -> dict[str, str]:
    secrets.guard_named({name: value for name, value in layer.values.items() if _SETTING.fullmatch(name)})
    values = {}
    for name, value in layer.values.items():
        if (found := _SETTING.fullmatch(name)) and found["profile"] == profile:
            values[f"LLM_{found['part']}"] = value
        elif not found and name.startswith(f"PROFILE_{profile}_"):
            endings = ", ".join(_PARTS)
            raise UsageError(t("{name} is not a setting. End it with one of: {endings}.", name=name, endings=endings))
    return values
