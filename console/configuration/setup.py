"""`setup`: choose where the model runs, and write the choice to `.env`."""

import asyncio
from pathlib import Path

from console.configuration.env_file import update_env_file
from llm.backends.embedded.catalog import DEFAULT, EVERYDAY_SCORE, KNOWN_MODELS
from llm.hub import MIRROR
from llm.llm_client import get_llm_client
from llm.tokens import fetch_vocabulary
from runtime.context import RunContext
from runtime.errors import PlaygroundError, UsageError
from runtime.i18n import t
from runtime.settings import get_settings, load_settings, reload_settings
from runtime.sources import environment
from runtime.sources.environment import Layer
from runtime.sources.providers import PRESETS, Provider
from runtime.terminal import screen
from runtime.terminal.line_input import choose, confirm, read_line

_ENDPOINT_SETTINGS = ("LLM_PROVIDER", "LLM_BASE_URL", "LLM_API_KEY", "LLM_MODEL")


def run_setup() -> None:
    screen.say(t("Where should the model run?"), "bold")
    try:
        shown = [t(preset.title) + _found_key_note(preset) for preset in PRESETS.values()]
        if (choice := choose(shown, t("Decide later"))) is None:
            return
        preset = list(PRESETS.values())[choice]
        values = {"LLM_PROVIDER": preset.name} | (_ask_embedded() if preset.name == "local" else _ask_server(preset))
    except EOFError:
        raise UsageError(t("Setup was not finished, and nothing was changed.")) from None
    _save(values)
    try:
        fetch_vocabulary(get_settings())
    except PlaygroundError as error:
        screen.say(error, "dim")
    if preset.name == "local":
        _offer_download()
    else:
        screen.say(t("`playground doctor` tests the connection."))


def _found_key_note(preset: Provider) -> str:
    found = preset.key_variable and environment.lookup(preset.key_variable)
    return " " + t("({name} is set)", name=preset.key_variable) if found else ""


def _ask_embedded() -> dict[str, str]:
    source = _ask_source()
    screen.say(
        t(
            "{model} answers {right} of {total} ordinary requests rightly (`playground eval everyday-test`). For a "
            "stronger model, try qwen3-4b or qwen3-8b below, or run `playground setup` again and choose a provider.",
            model=DEFAULT.name,
            right=EVERYDAY_SCORE[0],
            total=EVERYDAY_SCORE[1],
        )
    )
    screen.say(t("Which model? The Qwen3 models are made for Chinese too."), "bold")
    labels = [
        f"{model.name}, {model.gigabytes} GB, " + (t("tested") if model.tested else t("not tested"))
        for model in KNOWN_MODELS
    ]
    choice = choose([*labels, t("Another GGUF file, by its path or its name on the hub")], DEFAULT.name)
    if choice == len(labels):
        return source | _ask("LLM_MODEL", t("Model"), required=True)
    return source | ({"LLM_MODEL": KNOWN_MODELS[choice].name} if choice else {})


def _ask_source() -> dict[str, str]:
    screen.say(t("Where should it be downloaded from?"), "bold")
    sources = ["huggingface.co", t("hf-mirror.com, if huggingface.co is blocked or slow"), t("Another mirror")]
    match choose(sources, t("Leave as it is")):
        case 0:
            return {"HF_ENDPOINT": ""}
        case 1:
            return {"HF_ENDPOINT": MIRROR}
        case 2:
            return _ask("HF_ENDPOINT", t("Address"), required=True)
    return {}


def _ask_server(preset: Provider) -> dict[str, str]:
    values: dict[str, str] = {}
    if not preset.needs_key:
        values |= _ask("LLM_BASE_URL", t("Address"), preset.base_url, required=not preset.base_url)
    variable = preset.key_variable
    use_found = variable and environment.lookup(variable) and confirm(t("Use the key in {name}?", name=variable))
    if not use_found and preset.name != "ollama":
        label = t("API key") if preset.needs_key else t("API key, if it needs one")
        values |= _ask("LLM_API_KEY", label, required=preset.needs_key)
    return values | _ask("LLM_MODEL", t("Model"), preset.model or t("the server's first"))


def _ask(name: str, label: str, default: str = "", *, required: bool = False) -> dict[str, str]:
    while True:
        value = read_line(f"{label} [{default}]: " if default else f"{label}: ", secret=name.endswith("KEY"))
        if not value and not required:
            return {}
        try:
            if value:
                load_settings([Layer(t("your answer"), {name: value})])
                return {name: value}
        except UsageError as error:
            screen.show_error(error)


def _save(values: dict[str, str]) -> None:
    """Into the `.env` here if that is where the model is chosen now, since it would win over the one at home."""
    outside, here = environment.layers()[:2]
    chosen_here = any(name in here.values for name in _ENDPOINT_SETTINGS)
    path = Path(here.source) if chosen_here else environment.home() / ".env"
    is_all_in_use = here.values and here.values == environment.read_env_file(Path(here.source)).values
    update_env_file(path, dict.fromkeys(_ENDPOINT_SETTINGS, "") | values)
    if is_all_in_use and (chosen_here or "PLAYGROUND_HOME" in here.values):  # the change is the user's own
        environment.answer_trust(is_trusted=True)
    reload_settings()
    get_llm_client().close()
    get_llm_client.cache_clear()
    screen.say(t("Saved to {path}.", path=path), "green")
    for name in (*_ENDPOINT_SETTINGS, "HF_ENDPOINT"):
        if name in outside.values and (name in values or name in _ENDPOINT_SETTINGS):
            screen.warn(t("{name} is also set in the environment, which wins. Unset it there.", name=name))


def _offer_download() -> None:
    from llm.backends.embedded.loaded_model import require_runtime

    require_runtime()
    try:
        if not confirm(t("Get the model now? Otherwise the first task does.")):
            return
    except EOFError:
        return
    llm, ctx = get_llm_client(), RunContext(listeners=(screen.NoticesOnce(),))
    model = asyncio.run(llm.backend.prepare(ctx, llm.model_for("llm")))
    screen.say(t("{model} is ready.", model=model), "green")
