"""A `.env` in someone else's folder could start a program, or send keys and memories to its own server.

So only its harmless settings count, until the user has trusted the rest. Trust ends when any of the rest changes.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from runtime.text.decoding import ANY, decode

VERSION = 1
FILE = "trusted-folders.json"

OUR_NAMES = re.compile(
    r"(LLM|PLAYGROUND|PROFILE|MCP|HF|RAG|EMBEDDING|IMAGE|LINE|TAVILY|WIKIPEDIA|WEATHER|GEOCODING|TIKTOKEN)_\w+"
    r"|CHROMA_URL|HTTP_ALLOWED_HOSTS|APPROVE_TOOLS|SQL_DATABASE|SKILLS_DIR|SANDBOX|TOOL_TIMEOUT|\w+_MODEL"
    r"|(DEEPSEEK|OPENAI|SILICONFLOW|DASHSCOPE|VLLM)_API_KEY"
)
_HARMLESS = re.compile(
    r"PLAYGROUND_LANG|\w+_(MODEL|TIMEOUT|THROTTLE_WAIT|TOKENS|TEMPERATURE|TOOL_MODE|THINKING|PRICE_[A-Z]+)"
    r"|WIKIPEDIA_CONTACT"
)
_MAX_BYTES = 1_000_000


def harmless(values: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in values.items()
        if _HARMLESS.fullmatch(name) or (name, value.lower()) in (("LLM_PROVIDER", "local"), ("SANDBOX", "wasm"))
    }


def needing_trust(values: Mapping[str, str]) -> dict[str, str]:
    """Another program's variables need none. They are not used, unless the folder is trusted."""
    return {name: value for name, value in values.items() if OUR_NAMES.fullmatch(name) and name not in harmless(values)}


def named_files(values: Mapping[str, str]) -> dict[Path, str]:
    """The files that these settings bring along, each with its text."""
    paths = [Path(values["MCP_CONFIG"])] if "MCP_CONFIG" in values else []
    paths += [Path(values["PLAYGROUND_HOME"], ".env")] if "PLAYGROUND_HOME" in values else []
    found = {}
    for path in filter(Path.is_file, paths):
        with suppress(OSError), path.open("rb") as file:
            found[path] = decode(file.read(_MAX_BYTES), ANY)
    return found


def digest(values: Mapping[str, str]) -> str:
    texts = "".join(named_files(values).values())
    used = {name: value for name, value in values.items() if name in texts}  # as ${NAME} in the MCP file
    return hashlib.sha256(json.dumps([needing_trust(values), used, texts], sort_keys=True).encode()).hexdigest()


def answers(home: Path) -> dict[str, dict[str, object]]:
    """By the path of each `.env`: its `digest`, and whether it `is_trusted`."""
    version, files = _stored(home)
    return files if version == VERSION else {}


def _stored(home: Path) -> tuple[int, dict[str, dict[str, object]]]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads((home / FILE).read_bytes())
        return int(stored["version"]), {path: dict(answer) for path, answer in dict(stored.get("files", ())).items()}
    return VERSION, {}


def remember(home: Path, env_file: str, values: Mapping[str, str], *, is_trusted: bool) -> None:
    from runtime.record.formats import too_new
    from runtime.record.whole_file import write_whole

    if (version := _stored(home)[0]) > VERSION:
        raise too_new(home / FILE, version, VERSION)
    files = answers(home) | {env_file: {"digest": digest(values), "is_trusted": is_trusted}}
    write_whole(home / FILE, json.dumps({"version": VERSION, "files": files}).encode())
