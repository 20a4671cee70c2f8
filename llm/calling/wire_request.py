"""Turning what an agent asks for into the request that one server, with its quirks, is sent."""

from dataclasses import dataclass

from llm.messages import Message, assistant, user, with_instruction, with_user_text
from llm.prompting import grammar, prompted_tools
from llm.prompting.schema_text import inline_references, sketch
from llm.repairs.quirks import Quirks
from runtime.context import RunContext
from runtime.events import Json, ModelRequest, WireRequest
from runtime.providers import Provider
from runtime.settings import Settings
from runtime.text.strings import fill


@dataclass(kw_only=True)
class RequestWriter:
    """Its last three fields change between attempts, as the call finds out what works."""

    ctx: RunContext
    request: ModelRequest
    model: str
    provider: Provider
    settings: Settings
    quirks: Quirks
    messages: list[Message]  # the request's, unless they had to be cut to fit
    calls_as_text: bool = False  # for this call alone
    correction: tuple[str, str] | None = None  # a reply that could not be used, and what the model is told about it

    @property
    def tools_are_prompted(self) -> bool:
        wanted = bool(self.quirks.prompted_tools) or self.calls_as_text
        return wanted and not self.request.schema and prompted_tools.applies(self.messages, self.request.tools)

    def write(self) -> WireRequest:
        messages, tools, read_prompt = self.messages, self.request.tools, self.ctx.prompt_text
        if schema := self.request.schema:
            shape = sketch(inline_references(schema))
            instruction = fill(read_prompt(prompted_tools.PROMPTS / "structured.md"), {"shape": shape})
            messages = with_instruction(messages, instruction)
        elif self.tools_are_prompted:
            # The examples show no private reasoning. After them, a model skips its own, or never ends it.
            coached = self.quirks.coached and not self.settings.llm_thinking
            messages, tools = prompted_tools.translate(messages, tools, read_prompt, coached=coached), []
        if self.correction:
            reply, advice = self.correction
            messages = [*messages, assistant(reply), user(advice)] if reply else with_user_text(messages, advice)
        messages, tools = self.quirks.messages(messages), self.quirks.tools(tools)
        return WireRequest(messages=messages, tools=tools, options=self._options())

    def _options(self) -> Json:
        options: Json = {"model": self.model, "stream": True, "stream_options": {"include_usage": True}}
        options |= self.provider.defaults
        if self.settings.llm_max_tokens:
            options[self.quirks.max_tokens_field] = self.settings.llm_max_tokens
        temperature = self.settings.llm_temperature if self.ctx.temperature is None else self.ctx.temperature
        if temperature is not None:
            options["temperature"] = temperature
        if self.settings.llm_thinking is not None:
            options |= self.provider.thinking(self.settings.llm_thinking)
        form = self._grammar() if self.provider.json_mode == "grammar" else self._response_format()
        return self.quirks.options(options | form | self.settings.llm_extra_body)

    def _grammar(self) -> Json:
        if self.settings.llm_thinking:  # a grammar would also bind the private reasoning
            return {}
        if self.request.tools and self.tools_are_prompted:
            has_observed = self.messages[-1]["role"] == "tool"
            return {"grammar": grammar.for_tool_calls(self.request.tools, has_observed=has_observed)}
        return {"grammar": grammar.for_json(self.request.schema)} if self.request.schema else {}

    def _response_format(self) -> Json:
        schema = self.request.schema
        if schema and (self.provider.json_mode == "json_schema" or self.quirks.takes_json_schema):
            return {"response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}}
        return {"response_format": {"type": "json_object"}} if schema else {}
