"""What a server turns out to refuse, learned from its error messages and remembered for each model."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from llm.messages import Message
from llm.prompting.schema_text import without_patterns
from runtime.context import RunContext
from runtime.events import Json, WireRequest

TOO_LONG = re.compile(
    r"context.{0,12}(length|window|size)|(prompt|input|request|message)s?.{0,20}too long"
    r"|too many tokens|request too large|maximum.{0,30}tokens|input length|HTTP 413",
    re.I,
)
ABOUT_EARLIER_CALLS = re.compile(
    r"(repetitive|repeated|identical).{0,30}(tool|function).?calls?|thought.?signature|reasoning.content", re.I
)
_ABOUT_A_PATTERN = re.compile(r"regex|look.?(around|ahead|behind)|\bpattern\b|regular expression", re.I)
_NO_TOOLS = re.compile(
    r"(support|allow|enable).{0,40}(tool|function.?call)|(tool|function.?call).{0,80}(support|require|allow|enable)"
    r"|(unknown|unrecognized|unexpected|extra).{0,40}\btools\b",
    re.I,
)
_OPTIONAL_FIELDS = ("stream_options", "temperature", "response_format", "reasoning_effort", "tool_choice")
_STANDARD_FIELDS = ("role", "content", "tool_calls", "tool_call_id")


@dataclass
class Quirks:
    prompted_tools: bool | None = None  # None until the server has been asked what it can do
    takes_json_schema: bool = False
    max_tokens_field: str = "max_tokens"
    _takes_patterns: bool = True
    _left_out: set[str] = field(default_factory=set)
    _added: Json = field(default_factory=dict)
    _rewrite: Callable[[Message], Message] | None = None

    def options(self, options: Json) -> Json:
        return {name: value for name, value in (options | self._added).items() if name not in self._left_out}

    def messages(self, messages: list[Message]) -> list[Message]:
        return [self._rewrite(message) for message in messages] if self._rewrite else messages

    def tools(self, tools: list[Json]) -> list[Json]:
        return tools if self._takes_patterns else without_patterns(tools)

    def learn(self, ctx: RunContext, complaint: str, sent: WireRequest, *, may_prompt: bool) -> bool:
        """Change whatever the refusal `complaint` complains of. Returns False if that is nothing known."""
        if self.max_tokens_field in sent.options and "max_completion_tokens" in complaint and "support" in complaint:
            tried, self.max_tokens_field = self.max_tokens_field, _other_limit_field(self.max_tokens_field)
            ctx.repair("The server refused {old}, so {new} is sent instead.", old=tried, new=self.max_tokens_field)
        elif "reasoning_effort" in complaint and sent.tools and not self._added:
            self._added["reasoning_effort"] = "none"
            ctx.repair("This model takes tools only without reasoning, so reasoning is switched off.")
        elif "reasoning" in complaint and "reasoning_effort" not in complaint and self._rewrite is None:
            wanted = re.search(r"must be passed|missing|required", complaint, re.I)
            self._rewrite = _with_reasoning if wanted else _standard_fields_only
            ctx.repair("The reasoning in earlier replies is now sent the way this server wants it.")
        elif re.search("thought.?signature", complaint, re.I) and self._rewrite is None:
            self._rewrite = _with_signature
            ctx.repair("Earlier tool calls came from another model, so they are marked as having no signature.")
        elif ABOUT_EARLIER_CALLS.search(complaint):
            return False
        elif _ABOUT_A_PATTERN.search(complaint) and without_patterns(sent.tools) != sent.tools:
            self._takes_patterns = False
            ctx.repair("The server refused a pattern in a tool's schema, so patterns go into the descriptions.")
        elif refused := self._refused_option(complaint, sent):
            self._left_out.add(refused)
            ctx.repair("The server refused {name}, so it is left out.", name=refused)
        elif sent.tools and may_prompt and _NO_TOOLS.search(complaint):
            self.prompted_tools = True
            ctx.repair("The server does not take tools for this model, so they go into the prompt.")
        else:
            return False
        return True

    @staticmethod
    def _refused_option(complaint: str, sent: WireRequest) -> str | None:
        complaint = re.sub(r"json.?(mode|object|schema)|grammar", "response_format", complaint, flags=re.I)
        return next((name for name in _OPTIONAL_FIELDS if name in sent.options and name in complaint), None)


def _other_limit_field(name: str) -> str:
    return "max_completion_tokens" if name == "max_tokens" else "max_tokens"


def _with_reasoning(message: Message) -> Message:
    """A reply that came from another model has none to send back. DeepSeek V4 Pro takes a space, but no empty text."""
    reasoning = message.get("reasoning_content") or " "
    return message | {"reasoning_content": reasoning} if message["role"] == "assistant" else message


def _with_signature(message: Message) -> Message:
    """Gemini wants its own calls back with their signatures. This is its word for a call that has none."""
    unsigned = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
    calls = message.get("tool_calls")
    return message | {"tool_calls": [unsigned | calls[0], *calls[1:]]} if calls else message


def _standard_fields_only(message: Message) -> Message:
    return {name: value for name, value in message.items() if name in _STANDARD_FIELDS}
