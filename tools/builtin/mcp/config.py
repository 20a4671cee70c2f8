"""Which MCP servers to use: those of MCP_SERVER_URL and MCP_CONFIG, or else the bundled one."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

import mcp_server
from runtime import environment, secrets
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.network import public_form
from runtime.settings import Settings
from runtime.text.decoding import decode
from runtime.text.json_comments import without_comments

MAX_CONFIG_BYTES = 1_000_000
BUNDLED_SCRIPT = Path(mcp_server.__file__).with_name("mcp_server.py")
_BUNDLED_SETTINGS = ("tavily_base_url", "wikipedia_base_url", "weather_base_url", "geocoding_base_url")
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_MANGLED_PATH = re.compile(r"[A-Za-z]:[\b\f\n\r\t]")  # what JSON makes of C:\tools


class Server(BaseModel):
    """One entry of `mcpServers`: a command that speaks over stdio, or the URL of a streamable HTTP server."""

    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    name: str
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str | None = Field(default=None, validation_alias=AliasChoices("url", "serverUrl"))
    headers: dict[str, str] = Field(default={}, repr=False)
    type: str | None = None
    disabled: bool = False

    @property
    def is_bundled(self) -> bool:
        return self.args[:1] == [str(BUNDLED_SCRIPT)]

    def with_variables(self) -> "Server":
        """Fill in each ${NAME}, and have any key among the values hidden. Raises KeyError for an unset NAME."""
        server = self if self.is_bundled else Server.model_validate(_expand(self.model_dump()))
        options = re.findall(r"--([\w-]+)[= ](\S+)", " ".join(server.args)) + parse_qsl(
            urlsplit(server.url or "").query
        )
        secrets.guard_named(server.env | server.headers | dict(options))
        return server


def configured_servers(settings: Settings) -> list[Server]:
    if not settings.mcp_server_url and not settings.mcp_config:
        return [bundled_server(settings)]
    servers = read_config(settings.mcp_config) if settings.mcp_config else []
    if url := settings.mcp_server_url:
        servers.insert(0, Server(name=public_form(url), url=url))
    return [server if server.command or server.url else bundled_server(settings) for server in servers]


def bundled_server(settings: Settings) -> Server:
    env = dict(os.environ) | {name.upper(): getattr(settings, name) for name in _BUNDLED_SETTINGS}
    env["TAVILY_API_KEY"] = settings.tavily_api_key.get_secret_value() if settings.tavily_api_key else ""
    return Server(name="bundled", command=sys.executable, args=[str(BUNDLED_SCRIPT), "--stdio"], env=env)


def read_config(path: Path) -> list[Server]:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ValueError(t("it is over 1 MB"))
        config = json.loads(without_comments(decode(path.read_bytes())))
        entries = config.get("mcpServers", config.get("servers")) if isinstance(config, dict) else None
        if not isinstance(entries, dict):
            raise ValueError(t('it has no "mcpServers" object'))
        return [server for name, entry in entries.items() if not (server := _server(name, entry)).disabled]
    except json.JSONDecodeError as error:
        reason = t(
            "line {line} is not JSON: {reason}; use straight quotes, and / or \\\\ in paths",
            line=error.lineno,
            reason=error.msg,
        )
    except OSError as error:
        reason = str(error.strerror)
    except (ValueError, RecursionError) as error:
        reason = str(error)
    raise UsageError(t("Cannot use {path} ({reason}). Fix it, or unset MCP_CONFIG.", path=path, reason=reason))


def _server(name: str, entry: object) -> Server:
    given = {key: value for key, value in entry.items() if value is not None} if isinstance(entry, dict) else {}
    try:
        server = Server.model_validate({"disabled": given.get("enabled") is False, **given, "name": name})
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{name}.{problem['loc'][0]}: {problem['msg']}") from None
    asks_for_bundled = name == "bundled" and not server.command and not server.url
    if bool(server.command) == bool(server.url) and not server.disabled and not asks_for_bundled:
        raise ValueError(t('{name} needs either a "command" or a "url"', name=name))
    if any(_MANGLED_PATH.match(part or "") for part in (server.command, server.cwd, *server.args)):
        raise ValueError(t("{name} has a path with single backslashes; write / or \\\\", name=name))
    return server


def _expand(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expand(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item) for item in value]
    return _VARIABLE.sub(_variable, value) if isinstance(value, str) else value


def _variable(match: re.Match[str]) -> str:
    value = environment.lookup(match[1]) or match[2]
    if value is None:
        raise KeyError(match[1])
    if secrets.names_a_secret(match[1]):
        secrets.guard(value)
    return str(value)
