"""Building one assistant message from streamed chunks, however the provider numbers and splits them."""

import json
from dataclasses import dataclass, field

from llm.messages import Message, text_of
from runtime.events import Json
from runtime.text.strings import well_formed

_REASONING_FIELDS = ("reasoning_content", "reasoning")
_CUT_OFF = ("insufficient_system_resource", "aborted", "abort", "error")


@dataclass
class StreamedReply:
    finish_reason: str | None = None
    usage: Json = field(default_factory=dict)
    had_choices: bool = False
    size: int = 0  # characters so far
    _closed_with_usage: bool = False
    _texts: dict[str, list[str]] = field(default_factory=dict)
    _extras: Json = field(default_factory=dict)
    _calls: list[Json] = field(default_factory=list)
    _call_at: dict[object, Json] = field(default_factory=dict)

    def add(self, chunk: Json) -> tuple[str, str]:
        """Take in one chunk. Returns the text and the reasoning that it adds."""
        if isinstance(chunk.get("usage"), dict):
            self.usage = chunk["usage"]
        self._closed_with_usage = bool(chunk.get("usage")) and not chunk.get("choices")
        if not chunk.get("choices"):
            return "", ""
        choice = chunk["choices"][0]
        self.had_choices = True
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or {}
        text = text_of(delta)
        for name, value in {**delta, "content": text}.items():
            if name == "tool_calls":
                for piece in value or ():
                    self._add_to_call(piece)
            elif name == "content" or (name in (*_REASONING_FIELDS, "refusal") and isinstance(value, str)):
                self._texts.setdefault(name, []).append(value)
                self.size += len(value)
            elif name != "role" and value is not None:
                _merge(self._extras, name, value)
        return text, next((delta[name] for name in _REASONING_FIELDS if isinstance(delta.get(name), str)), "")

    def _add_to_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        name, arguments = str(function.get("name") or ""), function.get("arguments")
        call = self._call_for(piece.get("index"), piece.get("id"), name, arguments)
        if name != call["function"]["name"]:  # some servers repeat the name with every piece
            call["function"]["name"] += name
        if arguments is not None:
            text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
            call["function"]["arguments"] += text
            self.size += len(text)
        for key, value in piece.items():
            if key not in ("index", "type", "function") and value:
                _merge(call, key, value)

    def _call_for(self, index: object, call_id: str | None, name: str, arguments: object) -> Json:
        """`index` may be absent or always 0, and ids may be missing or repeated, so each is only a clue."""
        call = self._call_at.get(index)
        if call is None and not name and not call_id and self._calls:
            return self._calls[-1]
        if call is not None and call_id and call_id != call.get("id", call_id):
            known = next((other for other in self._calls if other.get("id") == call_id), None)
            if name or known:
                call = None if name else known
        elif call is not None and name and _is_whole(call["function"]["arguments"]):
            repeats_header = call_id and name == call["function"]["name"] and not arguments
            call = call if repeats_header else None
        if call is None:
            call = {"type": "function", "function": {"name": "", "arguments": ""}}
            self._calls.append(call)
        self._call_at[index] = call
        return call

    @property
    def is_complete(self) -> bool:
        """A few servers never give a finish reason, but their closing token counts show that nothing was lost."""
        return self.finish_reason not in _CUT_OFF if self.finish_reason else self._closed_with_usage

    def message(self) -> Message:
        texts = {name: well_formed("".join(parts)) for name, parts in self._texts.items()}
        for call in self._calls:
            call["function"] = {key: well_formed(value) for key, value in call["function"].items()}
        calls = {"tool_calls": self._calls} if self._calls else {}
        return {"role": "assistant", "content": "", **texts, **self._extras, **calls}


def _is_whole(arguments: str) -> bool:
    try:
        json.loads(arguments)
    except (ValueError, RecursionError):
        return False
    return True


def _merge(target: Json, key: str, value: object) -> None:
    old = target.get(key)
    if isinstance(old, dict) and isinstance(value, dict):
        for inner_key, inner_value in value.items():
            _merge(old, inner_key, inner_value)
    else:
        target[key] = old + value if isinstance(old, list) and isinstance(value, list) else value
