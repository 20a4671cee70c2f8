"""What a client may ask for. A field that would be ignored is refused, unless it has the value that changes nothing."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from llm.messages import Message
from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t
from web.exchange import MAX_PROMPT_CHARACTERS, Name

_CHANGES_NOTHING: Json = {
    "n": 1,
    "top_p": 1,
    "presence_penalty": 0,
    "frequency_penalty": 0,
    "tool_choice": "none",
    "response_format": {"type": "text"},
}
_ONLY_LABELS = ("user", "metadata", "safety_identifier", "prompt_cache_key")


class WrongField(UsageError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field = field


class _Text(BaseModel):
    type: Literal["text"]
    text: str


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[_Text]

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else "\n".join(part.text for part in self.content)


class _StreamOptions(BaseModel):
    include_usage: bool = False


class ChatRequest(BaseModel):
    model_config = ConfigDict(extra="allow")

    model: str
    messages: Annotated[list[_Message], Field(min_length=1)]
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    session_id: Name | None = None

    @classmethod
    def of(cls, body: Json) -> "ChatRequest":
        try:
            asked = cls.model_validate({name: value for name, value in body.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"][:3]))
            if len(first["loc"]) > 2 and first["loc"][0] == "messages":
                raise WrongField(field, t("an agent takes only text, from the system, the user or itself")) from None
            raise WrongField(field, first["msg"]) from None
        for name, value in (asked.model_extra or {}).items():
            is_empty = value is False or value in ("", [], {})
            if not (
                name in _ONLY_LABELS or (value == _CHANGES_NOTHING[name] if name in _CHANGES_NOTHING else is_empty)
            ):
                raise WrongField(name, t("an agent does not support this field. Leave it out"))
        if asked.messages[-1].role != "user" or not 0 < len(asked.prompt.strip()) <= MAX_PROMPT_CHARACTERS:
            problem = t("the last one must be the user's, with 1 to {limit} characters", limit=MAX_PROMPT_CHARACTERS)
            raise WrongField("messages", problem)
        return asked

    @property
    def prompt(self) -> str:
        return self.messages[-1].text

    @property
    def instructions(self) -> str:
        return "\n\n".join(one.text for one in self.messages if one.role in ("system", "developer"))

    @property
    def earlier(self) -> list[Message]:
        spoken = (one for one in self.messages[:-1] if one.role in ("user", "assistant"))
        return [{"role": one.role, "content": one.text} for one in spoken]
