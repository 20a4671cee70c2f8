"""Keeps on disk what the model has read of each prompt's fixed start, so that the next program start is not cold.

Reading the instructions, the tools and the worked examples takes a laptop many seconds. Loading the model's state after
them takes a moment. Only that start is saved, never a task or a reply.
"""

import hashlib
import json
import os
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from llm.backends.base import Refused, Transient
from llm.backends.endpoint import Endpoint
from llm.messages import Example, user
from runtime.events import Json

MAX_BYTES = 500_000_000  # about fifteen prompts of the default model; the least recently used go first
_SHAPES_THE_PROMPT = ("tools", "chat_template_kwargs")


class SavedPrompts:
    def __init__(self, endpoint: Endpoint, folder: Path, model: Path) -> None:
        self._endpoint, self._folder = endpoint, folder
        self._model = f"{model} {model.stat().st_size} {model.stat().st_mtime}"
        self._conversations: set[str] = set()
        self._last_start = ""

    async def load_start_of(self, body: Json) -> None:
        """If this fails, the model reads the prompt as it would have anyway."""
        first, *rest = body["messages"]
        if first["role"] != "system":
            return
        fixed = [first, *takewhile(lambda message: isinstance(message, Example), rest)]
        start = {"messages": [*fixed, user("")]} | {name: body[name] for name in _SHAPES_THE_PROMPT if name in body}
        name, conversation = self._digest(start), self._digest(body["messages"][: len(fixed) + 1])
        # The server itself remembers the last request, and the conversations that are under way.
        if name != self._last_start and conversation not in self._conversations:
            with suppress(Refused, Transient, OSError):
                if not await self._restore(name):
                    await self._read_and_save(name, start)
        self._last_start = name
        self._conversations.add(conversation)

    async def _restore(self, name: str) -> bool:
        if not (self._folder / name).exists():
            return False
        if self._last_start:  # an unrelated request makes the server put its conversation aside, not lose it
            await self._post("/completion", {"prompt": ".", "n_predict": 1})
        try:
            await self._post("/slots/0?action=restore", {"filename": name})
        except Refused:  # it is damaged, or from another release of llama.cpp
            return False
        (self._folder / name).touch()
        return True

    async def _read_and_save(self, name: str, start: Json) -> None:
        await self._post("/v1/chat/completions", start | {"max_tokens": 1})
        await self._post("/slots/0?action=save", {"filename": (partial := f"{name}.{os.getpid()}")})
        (self._folder / partial).replace(self._folder / name)
        kept = 0
        for file in sorted(self._folder.iterdir(), key=lambda file: -file.stat().st_mtime):
            if (kept := kept + file.stat().st_size) > MAX_BYTES:
                file.unlink()

    async def _post(self, path: str, body: Json) -> None:
        await self._endpoint.request(self._endpoint.at_root(path), body)

    def _digest(self, value: object) -> str:
        return hashlib.sha256(json.dumps([self._model, value]).encode()).hexdigest()[:32]
