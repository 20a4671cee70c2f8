"""Rules that hold for every outgoing connection."""

import ipaddress
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from runtime.i18n import t

_WAIT_IN_WORDS = re.compile(
    r"""(?:(?:retry|try again) (?:in|after) |retryDelay["']: ?["'])((?:[\d.]+ ?[a-z]+ ?){1,3})""", re.I
)
_SECONDS_IN = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def client_options(url: str) -> dict[str, Any]:
    """Arguments for an HTTP client that will talk to `url`: loopback never goes through a proxy."""
    return {"trust_env": not is_loopback(url)}


def public_form(url: str) -> str:
    """`url` without the password and query, either of which may hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def bypass_proxy(url: str) -> None:
    """The same rule, for a library that makes its own HTTP client."""
    if is_loopback(url):
        host, listed = urlsplit(url).hostname or "", os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
        if listed != "*" and host not in listed.split(","):
            os.environ.update(dict.fromkeys(("no_proxy", "NO_PROXY"), f"{listed},{host}".lstrip(",")))


def host_pattern(written: str) -> str:
    """`*`, `host`, `*.host` or `host:port`, in lower case. An address that was pasted whole stands for its host."""
    pattern = re.sub("^https?://", "", written.lower()).removesuffix("/")
    if not pattern.isascii():
        pattern = pattern.encode("idna").decode()
    if not re.fullmatch(r"\*|((\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:.]+\])(:\d{1,5})?", pattern):
        raise ValueError(t("list hosts without paths, such as example.com, *.example.com, localhost:8000 or *"))
    return pattern


def wait_asked_for(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that a refusal says to wait: in a header, or in words such as "retry in 1m30.6s"."""
    from email.utils import parsedate_to_datetime

    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    if found := _WAIT_IN_WORDS.search(body[:20_000]):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|milli|s|m|h)", found[1].lower())
        return sum(float(number) * _SECONDS_IN[unit] for number, unit in parts) or None
    return None
