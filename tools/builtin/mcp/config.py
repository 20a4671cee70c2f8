"""Which MCP servers to use: those of MCP_SERVER_URL and MCP_CONFIG, or else the bundled one."""

import json
import os
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

import mcp_server
from runtime import secrets
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.network import public_form
from runtime.settings import Settings
from runtime.sources import environment
from runtime.text.decoding import decode
from runtime.text.json_comments import without_comments
from runtime.text.text_file import unfenced
from runtime.text.toml_file import reason_of

MAX_CONFIG_BYTES = 1_000_000
BUNDLED_SCRIPT = Path(mcp_server.__file__).with_name("mcp_server.py")
_BUNDLED_SETTINGS = ("tavily_base_url", "wikipedia_base_url", "weather_base_url", "geocoding_base_url")
_VARIABLE = re.compile(r"\$\{(?:env:)?((?:input:)?[\w-]+?)(?::-([^}]*))?\}")
_MANGLED_PATH = re.compile(r"[A-Za-z]:[\b\f\n\r\t]")  # what JSON makes of C:\tools
_Text = Annotated[str, BeforeValidator(lambda value: json.dumps(value) if isinstance(value, bool) else value)]


class Server(BaseModel):
    """One entry of `mcpServers`: a command that speaks over stdio, or the URL of a streamable HTTP server."""

    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True, defer_build=True)

    name: str
    command: str | None = None
    args: list[_Text] = []
    env: dict[str, _Text] = Field(default={}, repr=False, validation_alias=AliasChoices("env", "environment"))
    cwd: str | None = None
    url: str | None = Field(default=None, validation_alias=AliasChoices("url", "serverUrl", "httpUrl", "baseUrl"))
    headers: dict[str, _Text] = Field(default={}, repr=False)
    type: str | None = None
    disabled: bool = False
    problem: str = ""  # what is wrong with its entry. The other servers can still be used

    @property
    def is_bundled(self) -> bool:
        return self.args[:1] == [str(BUNDLED_SCRIPT)]

    def with_variables(self) -> "Server":
        """Fill in each ${NAME}, and have any key among the values hidden. Raises KeyError for an unset NAME."""
        fill_in = partial(_VARIABLE.sub, _variable)
        server = self if self.is_bundled else Server.model_validate(_in_texts(self.model_dump(), fill_in))
        options = re.findall(r"--([\w-]+)[= ](\S+)", " ".join(server.args))
        options += parse_qsl(urlsplit(server.url or "").query)
        secrets.guard_named(server.env | server.headers | dict(options))
        return server


def configured_servers(settings: Settings) -> list[Server]:
    if not settings.mcp_server_url and not settings.mcp_config:
        return [bundled_server(settings)]
    servers = read_config(settings.mcp_config) if settings.mcp_config else []
    if url := settings.mcp_server_url:
        servers.insert(0, Server(name=public_form(url), url=url))
    return [
        server if server.command or server.url or server.problem else bundled_server(settings) for server in servers
    ]


def bundled_server(settings: Settings) -> Server:
    env = dict(os.environ) | {name.upper(): getattr(settings, name) for name in _BUNDLED_SETTINGS}
    env["WIKIPEDIA_CONTACT"] = settings.wikipedia_contact or ""
    env["TAVILY_API_KEY"] = settings.tavily_api_key.get_secret_value() if settings.tavily_api_key else ""
    return Server(name="bundled", command=sys.executable, args=[str(BUNDLED_SCRIPT), "--stdio"], env=env)


def read_config(path: Path) -> list[Server]:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ValueError(t("it is over 1 MB"))
        entries = _entries_in(json.loads(without_comments(unfenced(decode(path.read_bytes())))))
        servers = [_server(name, _with_places(entry, path)) for name, entry in entries.items()]
        return [server for server in servers if not server.disabled]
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


def _entries_in(config: object) -> dict[str, object]:
    for key in ("mcpServers", "servers", "mcp", "context_servers"):
        if isinstance(config, dict) and isinstance(entries := config.get(key), dict):
            return _entries_in(entries) if key == "mcp" and "servers" in entries else entries
    raise ValueError(t('it has no "mcpServers" object'))


def _with_places(entry: object, path: Path) -> object:
    """The variables of editors. Their file is in a folder such as .vscode, inside the project."""
    project = path.parent.parent if path.parent.name.startswith(".") else path.parent
    places = dict.fromkeys(("workspaceFolder", "workspaceRoot"), project.absolute()) | {"userHome": Path.home()}
    known = {name: str(place) for name, place in places.items()} | {"workspaceFolderBasename": project.name}
    known |= {"pathSeparator": os.sep, "/": os.sep}
    return _in_texts(entry, lambda text: re.sub(r"\$\{([\w/]+)\}", lambda found: known.get(found[1], found[0]), text))


def _server(name: str, entry: object) -> Server:
    given = {key: value for key, value in entry.items() if value not in (None, "")} if isinstance(entry, dict) else {}
    if given.get("enabled") is False or given.get("isActive") is False or given.get("disabled") is True:
        return Server(name=name, disabled=True)
    if isinstance(words := given.get("command"), list) and words:
        more = given["args"] if isinstance(given.get("args"), list) else []
        given |= {"command": words[0], "args": words[1:] + more}
    try:
        server = Server.model_validate(given | {"name": name, "problem": ""})
    except ValidationError as error:
        return Server(name=name, problem=f"{name}.{reason_of(error)}")
    if bool(server.command) == bool(server.url) and (name != "bundled" or server.command):
        return Server(name=name, problem=t('{name} needs either a "command" or a "url"', name=name))
    if any(_MANGLED_PATH.match(part or "") for part in (server.command, server.cwd, *server.args)):
        return Server(name=name, problem=t("{name} has a path with single backslashes; write / or \\\\", name=name))
    return server


def _in_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _in_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_in_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _variable(match: re.Match[str]) -> str:
    value = environment.lookup(match[1]) or match[2]
    if value is None:
        raise KeyError(match[1])
    if secrets.names_a_secret(match[1]):
        secrets.guard(value)
    return str(value)
