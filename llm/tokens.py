"""Counting tokens: with tiktoken when its vocabulary is on disk, else with an estimate. Counting never downloads."""

import hashlib
import json
import math
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path

from llm.hub import models_folder
from llm.messages import Message, reasoning_of, text_of
from runtime.errors import PlaygroundError, describe
from runtime.events import Json
from runtime.i18n import t
from runtime.network import client_options
from runtime.settings import Settings

VOCABULARY_URL = "https://openaipublic.blob.core.windows.net/encodings/cl100k_base.tiktoken"
VOCABULARY_SHA256 = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
FETCH_SECONDS = 20
_MESSAGE_OVERHEAD = 4
_LONG_RUN = re.compile(r"\S{2000}|\s{2000}")  # tiktoken takes quadratic time on these


def estimate(text: str) -> int:
    """Errs on the high side: a Chinese character counts 2, a digit or sign 1, and three letters 1."""
    letters = len(re.findall(r"[A-Za-z ]", text))
    ascii_bytes = len(text.encode("ascii", "ignore"))
    other_bytes = len(text.encode(errors="replace")) - ascii_bytes
    return math.ceil(letters / 3 + (ascii_bytes - letters) + other_bytes * 2 / 3)


def lowest_possible(message: Message) -> int:
    """Fewer tokens than any real tokenizer would make of it."""
    text = text_of(message)
    return int(len(text.split()) * 0.9 + len(re.findall("[\u3400-\u9fff]", text)) * 0.4)


class TokenCounter:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @cached_property
    def text(self) -> Callable[[str], int]:
        return _counter(vocabulary_path(self.settings))

    def message(self, message: Message) -> int:
        calls = [call["function"] for call in message.get("tool_calls") or ()]
        parts = [text_of(message), reasoning_of(message), *(call["name"] + call["arguments"] for call in calls)]
        return _MESSAGE_OVERHEAD * (1 + len(calls)) + sum(map(self.text, parts))

    def messages(self, messages: Iterable[Message]) -> int:
        return sum(map(self.message, messages))

    def tools(self, tools: list[Json]) -> int:
        return self.text(json.dumps(tools, ensure_ascii=False)) if tools else 0


def vocabulary_path(settings: Settings) -> Path:
    """Named as tiktoken's own cache names it, so a copy that tiktoken has already fetched is found too."""
    name = hashlib.sha1(VOCABULARY_URL.encode()).hexdigest()
    theirs = Path(os.environ.get("TIKTOKEN_CACHE_DIR") or Path(tempfile.gettempdir(), "data-gym-cache"), name)
    return theirs if theirs.is_file() else models_folder(settings) / "tiktoken" / name


@cache
def _counter(path: Path) -> Callable[[str], int]:
    if not has_vocabulary(path):
        return lru_cache(maxsize=4096)(estimate)

    import tiktoken

    before = os.environ.get("TIKTOKEN_CACHE_DIR")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(path.parent)  # its only way to be told where to look
    try:
        encoding = tiktoken.get_encoding("cl100k_base")
    finally:
        del os.environ["TIKTOKEN_CACHE_DIR"]
        os.environ.update({"TIKTOKEN_CACHE_DIR": before} if before else {})

    @lru_cache(maxsize=4096)
    def count(text: str) -> int:
        return estimate(text) if _LONG_RUN.search(text) else len(encoding.encode_ordinary(text))

    return count


def has_vocabulary(path: Path) -> bool:
    """The hash is checked here because tiktoken would replace a damaged copy, with no timeout."""
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == VOCABULARY_SHA256


def fetch_vocabulary(settings: Settings) -> None:
    import httpx2

    if has_vocabulary(path := vocabulary_path(settings)):
        return
    url, deadline = settings.tiktoken_vocabulary_url or VOCABULARY_URL, time.monotonic() + FETCH_SECONDS
    data = bytearray()
    try:
        with httpx2.stream("GET", url, timeout=5, follow_redirects=True, **client_options(url)) as response:
            for part in response.raise_for_status().iter_bytes():
                data += part
                if time.monotonic() > deadline:
                    raise TimeoutError
        if hashlib.sha256(data).hexdigest() != VOCABULARY_SHA256:
            raise ValueError("checksum mismatch")
    except (httpx2.HTTPError, OSError, ValueError, ImportError) as error:
        raise PlaygroundError(
            t("Could not fetch tiktoken's vocabulary ({reason}). Tokens will be estimated.", reason=describe(error))
        ) from None
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    _counter.cache_clear()
