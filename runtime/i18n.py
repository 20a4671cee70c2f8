"""The interface in three languages. The English text is the key into `locales/*.toml`."""

import locale
import os
import sys
import tomllib
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from runtime.sources.environment import lookup
from runtime.text.strings import fill

LANGUAGES = ("en", "zh-Hans", "zh-Hant")
readers_language = ContextVar[str | None]("readers_language", default=None)  # a server has one for each request


def t(english: str, /, **values: object) -> str:
    """Translate `english`, and fill in its {names}."""
    tag = "en-one" if language() == "en" and values.get("count") == 1 else language()
    return fill(catalog(tag).get(english, english), values)


def translate_later(english: str) -> str:
    """Marks a text that is stored in English, and passed to `t` when it is shown."""
    return english


def language() -> str:
    return readers_language.get() or language_of(lookup("PLAYGROUND_LANG") or _system_locale()) or "en"


def language_of(tag: str) -> str | None:
    """Map a tag such as `zh_TW.UTF-8` to one of LANGUAGES."""
    parts = tag.lower().replace("_", "-").partition(".")[0].split("-")
    if parts[0] == "zh":
        traditional = "hans" not in parts and {"hant", "tw", "hk", "mo", "cht"} & set(parts)
        return "zh-Hant" if traditional else "zh-Hans"
    return "en" if parts[0] == "en" else None


def _system_locale() -> str:
    for name in ("LC_ALL", "LC_MESSAGES", "LANG"):
        if value := os.environ.get(name):
            return value
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return locale.setlocale(locale.LC_CTYPE)


@cache
def catalog(tag: str) -> dict[str, str]:
    if tag == "en":
        return {}
    return tomllib.loads((Path(__file__).parent / "locales" / f"{tag}.toml").read_text(encoding="utf-8"))
