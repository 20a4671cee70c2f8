"""Decides whether a URL may be fetched, and from which addresses."""

import ipaddress
import socket
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from runtime.errors import Refusal, ToolError
from runtime.threads import in_thread

if TYPE_CHECKING:
    from httpx2 import URL

Resolve = Callable[[str], list[str]]

ANY_PUBLIC = "*"
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")  # outside it lie the IPv6 spellings of IPv4 addresses


def resolve_name(host: str) -> list[str]:
    return [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class HostGuard:
    def __init__(self, patterns: Sequence[str], resolve: Resolve = resolve_name) -> None:
        self.patterns, self._resolve = patterns, resolve

    async def addresses(self, url: "URL") -> list[str] | None:
        """None for a listed host. For any other, its public addresses.

        Connect to those very addresses: asked a second time, a name server could give a private one.
        """
        if url.scheme not in ("http", "https") or not url.host:
            raise Refusal("Only addresses that start with http:// or https:// can be fetched.")
        host = url.raw_host.decode().lower().removesuffix(".")
        if self._is_listed(f"[{host}]" if ":" in host else host, url.port or (443 if url.scheme == "https" else 80)):
            return None
        if ANY_PUBLIC not in self.patterns:
            raise Refusal(f"{url.netloc.decode()} is not in HTTP_ALLOWED_HOSTS ({', '.join(self.patterns)}).")
        try:
            found = await in_thread(lambda: self._resolve(host))
        except (OSError, UnicodeError):
            raise ToolError(f"There is no host called {host}. Check the address.") from None
        if not found or not all(map(is_public, found)):
            raise Refusal(f"{host} is not a public address, so the user would have to list it in HTTP_ALLOWED_HOSTS.")
        return list(dict.fromkeys(found))

    def _is_listed(self, host: str, port: int) -> bool:
        return any(
            fnmatchcase(spelled, pattern) if pattern.startswith("*.") else spelled == pattern
            for pattern in self.patterns
            for spelled in (host, f"{host}:{port}")
            if "*" not in host
        )


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address) and (ip not in _GLOBAL_UNICAST or ip.sixtofour or ip.teredo):
        return False
    return ip.is_global and not ip.is_multicast
