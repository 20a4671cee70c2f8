"""Turning a reply as it arrived into one that the agent can use, or saying why that cannot be done."""

from collections.abc import Callable

from llm.backends.base import Unusable
from llm.calling.wire_request import RequestWriter
from llm.messages import Message, answered_call, assistant, text_of
from llm.prompting import prompted_tools
from llm.repairs import repair
from llm.repairs.written_calls import with_calls_from_text
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import ModelReply, WireReply
from runtime.i18n import t
from runtime.record.growing_lists import ForEach
from runtime.text.strings import one_line

BE_BRIEF = "Your last reply hit the length limit and was lost. Reply again, much more briefly."

Validate = Callable[[str], str]  # for a structured reply: returns its JSON, or raises Unusable


def read_reply(ctx: RunContext, raw: WireReply, asked: RequestWriter, validate: Validate | None) -> ModelReply:
    if raw.finish_reason == "content_filter":
        raise ModelError(t("The provider's content filter stopped the reply. Reword the task."))
    if (refusal := raw.message.get("refusal")) and not text_of(raw.message).strip():
        raise ModelError(t("The model refused: {words} Reword the task.", words=one_line(str(refusal), 500)))
    message, tools = repair.without_thinking(ctx, raw.message), asked.tools
    if raw.finish_reason == "length":
        return _cut_short(message, asked)
    if validate and not tools:
        return _validated(message, validate)
    if asked.tools_are_prompted:
        message = prompted_tools.read_reply(message, tools)
    if prompted_tools.applies(asked.messages, tools):
        message = with_calls_from_text(ctx, message, tools, actions_are_read=asked.tools_are_prompted)
    if message.get("tool_calls"):
        if not (tools and asked.request.may_call):
            raise Unusable(t("it called a tool when none was offered"), "There are no tools now. Answer in words.")
        used_ids = ctx.keep("call ids", lambda: ForEach(answered_call))(asked.request.messages)
        return ModelReply(message=repair.with_sound_calls(ctx, message, used_ids))
    if validate:
        return _validated(message, validate)
    if not text_of(message).strip():
        raise Unusable(t("the reply was empty"), "Your reply was empty. Please reply.")
    return ModelReply(message=message)


def _validated(message: Message, validate: Validate) -> ModelReply:
    message = {name: value for name, value in message.items() if name != "tool_calls"}
    return ModelReply(message=message | {"content": validate(text_of(message))})


def _cut_short(message: Message, asked: RequestWriter) -> ModelReply:
    """Half a tool call is never run, and half an answer is returned only as truncated."""
    if asked.request.schema or not asked.correction or asked.correction[1] != BE_BRIEF:
        raise Unusable(t("the reply was cut off at the token limit, LLM_MAX_TOKENS"), BE_BRIEF)
    text = prompted_tools.partial_words(text_of(message)) if asked.tools_are_prompted else text_of(message)
    return ModelReply(message=assistant(text), truncated=True)
