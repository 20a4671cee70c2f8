"""Rules that hold for every outgoing connection."""

import ipaddress
import os
import re
from typing import Any
from urllib.parse import urlsplit

from runtime.i18n import t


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
