"""Where settings come from: the environment, then `.env` here, then `.env` in the home folder.

Kept free of heavy imports, because the menu and `--help` need the language before anything else.
"""

import io
import os
import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from platformdirs import user_data_path

from runtime.sources import trust
from runtime.sources.person import person
from runtime.text.decoding import ANY, decode

MAX_ENV_FILE_BYTES = 1_000_000
TWO_ENCODINGS = "UTF-16 + UTF-8"
_CLONE = Path(__file__).resolve().parents[2]
_PATHS = ("PLAYGROUND_HOME", "HF_HOME", "MCP_CONFIG", "SQL_DATABASE", "SKILLS_DIR")


@dataclass(frozen=True)
class Layer:
    """One source of settings. Empty values are left out, since they count as unset."""

    source: str
    values: dict[str, str] = field(default_factory=dict, repr=False)
    bad_lines: dict[int, str] = field(default_factory=dict, repr=False)
    unreadable: str = ""
    awaits_trust: bool = False  # some of its settings are held back, and the user has not been asked


def name_in(key: str) -> str:
    """The name of a setting, also as it is copied from a PowerShell example or a web page."""
    return re.sub('["\ufeff\u200b]', "", key).upper().removeprefix("$ENV:")


def read_env_file(path: Path) -> Layer:
    if not path.is_file():  # a virtual environment is often called .env too
        return Layer(str(path))
    try:
        if path.stat().st_size > MAX_ENV_FILE_BYTES:
            return Layer(str(path), unreadable="> 1 MB")
        data = path.read_bytes()
    except OSError as error:
        return Layer(str(path), unreadable=error.strerror or str(error))
    if b"\n\0" in data and re.search(rb"[A-Z_]{5} ?=", data):  # or half of the settings would be lost in silence
        return Layer(str(path), unreadable=TWO_ENCODINGS)

    from dotenv.parser import parse_stream

    layer = Layer(str(path))
    for binding in parse_stream(io.StringIO(decode(data, ANY))):
        written = binding.original.string
        if binding.error or (binding.key and binding.value is None):
            blank_lines = written[: len(written) - len(written.lstrip())].count("\n")
            layer.bad_lines[binding.original.line + blank_lines] = written.strip()
        elif binding.key and binding.value and binding.value.strip():
            layer.values[name_in(binding.key)] = binding.value.strip()
    for name in filter(layer.values.__contains__, _PATHS):  # or the home's mcp.json would be any working folder's
        if layer.values[name][0] not in "“”‘’「」":
            layer.values[name] = str(path.parent / user_path(layer.values[name]))
    return layer


@cache
def layers() -> tuple[Layer, ...]:
    """The sources of settings, strongest first."""
    environment = Layer("environment", {name: value.strip() for name, value in os.environ.items() if value.strip()})
    here = _as_trusted(read_env_file(Path(".env").absolute()), _home(environment))
    home_file = _home(environment, here) / ".env"
    return (environment, here) if str(home_file) == here.source else (environment, here, read_env_file(home_file))


def _as_trusted(here: Layer, own_home: Path) -> Layer:
    if Path(here.source).parent.resolve() in (own_home.resolve(), _CLONE) or not here.values:
        return here
    answer = trust.answers(own_home).get(here.source, {})
    is_answered = answer.get("digest") == trust.digest(here.values)
    if is_answered and answer.get("is_trusted"):
        return here
    awaits_trust = not is_answered and bool(trust.needing_trust(here.values))
    return replace(here, values=trust.harmless(here.values), awaits_trust=awaits_trust)


def answer_trust(*, is_trusted: bool) -> None:
    """For the `.env` in the working folder. The answer is kept where that file has no say."""
    here = read_env_file(Path(".env").absolute())
    trust.remember(_home(layers()[0]), here.source, here.values, is_trusted=is_trusted)
    layers.cache_clear()


def lookup(name: str) -> str | None:
    return next((layer.values[name] for layer in layers() if name in layer.values), None)


def home() -> Path:
    """The folder that holds everything stored, for the person that the program is working for."""
    return who.home if (who := person.get()) else owners_home()


def owners_home() -> Path:
    return _home(*layers()[:2])


def _home(*sources: Layer) -> Path:
    chosen = next(filter(None, (source.values.get("PLAYGROUND_HOME") for source in sources)), None)
    return user_path(chosen).absolute() if chosen else user_data_path("agent-playground", appauthor=False)


def user_path(written: str | Path) -> Path:
    """With ~ filled in. `Path.expanduser` would raise for a name such as ~data."""
    return Path(os.path.expanduser(written))  # noqa: PTH111
