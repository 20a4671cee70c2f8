"""Keys that this process has seen, so that they can be kept out of run files and messages."""

import json
import re

MASK = "[hidden]"
_SHORTEST_SECRET = 8  # placeholders such as "x" or "ollama" would mask ordinary words
_SECRET_NAME = re.compile(r"KEY|TOKEN(?!S)|SECRET|PASSW|AUTH|COOKIE", re.IGNORECASE)
_known: tuple[str, ...] = ()


def names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def guard(secret: str) -> None:
    """Have `redact` hide `secret` from now on, also as it is spelled inside JSON."""
    global _known
    if len(secret) >= _SHORTEST_SECRET:
        _known = tuple(sorted({*_known, secret, json.dumps(secret)[1:-1]}, key=len, reverse=True))


def redact(text: str) -> str:
    for secret in _known:
        text = text.replace(secret, MASK)
    return text
