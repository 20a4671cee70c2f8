"""Keys that this process has seen, so that they can be kept out of run files and messages."""

import json
import re

from runtime.text.strings import printable

MASK = "[hidden]"
_SHORTEST_SECRET = 8  # placeholders such as "x", "ollama" or 12345678 would mask ordinary text
_SECRET_NAME = re.compile(r"KEY|(?<!TIK)TOKEN(?!S)|SECRET|PASSW|AUTH|COOKIE", re.IGNORECASE)
_known: tuple[str, ...] = ()


def names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def guard(secret: str) -> None:
    """Have `redact` hide `secret` from now on, also as it is spelled inside JSON."""
    global _known
    if len(secret) >= _SHORTEST_SECRET and not (secret.isdigit() and len(secret) < 16):
        _known = tuple(sorted({*_known, secret, json.dumps(secret)[1:-1]}, key=len, reverse=True))


def guard_named(values: object) -> None:
    """Guard each text, at any depth, that is under a name such as api_key or Authorization."""
    for name, value in values.items() if isinstance(values, dict) else ():
        if isinstance(value, str) and names_a_secret(str(name)):
            guard(value.rpartition(" ")[2])  # "Bearer KEY"
        guard_named(value)


def redact(text: str) -> str:
    for secret in _known:
        text = text.replace(secret, MASK)
    return text


def safe(text: object) -> str:
    """For showing: with no key in it, and no character that could drive a terminal."""
    return printable(redact(str(text)))
