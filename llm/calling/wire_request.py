"""Turning what an agent asks for into the request that one server, with its quirks, is sent."""

from dataclasses import dataclass

from llm.llm_response import calls_of
from llm.messages import Message, assistant, dialogue, text_of, user, with_instruction, with_user_text
from llm.prompting import first_choice, grammar, prompted_tools
from llm.prompting.results import first_tool_of_the_turn, latest_results
from llm.repairs.quirks import Quirks
from llm.structured import asking_for
from runtime.context import RunContext
from runtime.events import Json, ModelRequest, WireRequest
from runtime.settings import Settings
from runtime.sources.providers import Provider
from runtime.text.chinese import script_of


@dataclass(kw_only=True)
class RequestWriter:
    """Its last four fields change between attempts, as the call finds out what works."""

    ctx: RunContext
    request: ModelRequest
    model: str
    provider: Provider
    settings: Settings
    quirks: Quirks
    messages: list[Message]  # the request's, unless they had to be cut to fit
    choice: str | None = None  # the tool or skill that the model has chosen to begin with
    calls_as_text: bool = False  # for this call alone
    correction: tuple[str, str] | None = None  # a reply that could not be used, and what the model is told about it

    @property
    def tools(self) -> list[Json]:
        """Those to show. A model that could not stop calling, or keep to a form beside them, is asked without them."""
        is_held = self.request.schema or not self.request.may_call
        return [] if is_held and self.correction else self.request.tools

    @property
    def tools_are_prompted(self) -> bool:
        wanted = bool(self.quirks.prompted_tools) or self.calls_as_text
        return wanted and prompted_tools.applies(self.messages, self.tools)

    @property
    def must_choose_first(self) -> bool:
        is_free = self.tools and self.request.may_call and not self.request.schema
        is_new_request = bool(is_free) and self.messages[-1]["role"] == "user"
        return is_new_request and self.tools_are_prompted and self._has_a_grammar and self.choice is None

    @property
    def _has_a_grammar(self) -> bool:
        return self.provider.json_mode == "grammar" and not self.settings.llm_thinking  # it would bind the thinking too

    @property
    def _example(self) -> list[Message]:
        """How to set out a word problem. It comes only once the calculator is chosen, so it cannot sway the choice.

        It is left out where there are earlier turns, among which it could be taken for one. It is for English alone.
        """
        if not (self._has_a_grammar and self.tools) or script_of(self.ctx.task):
            return []
        first_reply = next((message for message in self.messages if message["role"] == "assistant"), None)
        begins_with = [call.name for call in calls_of(first_reply)] if first_reply else [self.choice]
        asked = next((text_of(message) for message in self.messages if message["role"] == "user"), "")
        if begins_with[:1] == ["calculator"] and self.ctx.task in asked:
            return dialogue(self.ctx.prompt_text(prompted_tools.PROMPTS / "examples" / "calculator.md"))
        return []

    def write_the_choice(self) -> WireRequest:
        listed = first_choice.choices(self.request.tools, self.ctx.prompt_text, leans_on_tools=self.ctx.leans_on_tools)
        options = self._options() | {"grammar": grammar.for_a_name(first_choice.OPENING, listed)}
        return WireRequest(
            messages=first_choice.question(self.messages, self.ctx.task, listed, self.ctx.prompt_text),
            tools=[],
            options=options,
        )

    def write(self) -> WireRequest:
        messages, tools, read_prompt = self.messages, self.tools, self.ctx.prompt_text
        if schema := self.request.schema:
            instruction = asking_for(self.ctx, schema)
            if not any(text_of(message).endswith(instruction) for message in messages):
                messages = with_instruction(messages, instruction)
        if self.tools_are_prompted:
            if not (schema or (tools and self.request.may_call)):
                messages = with_user_text(messages, read_prompt(prompted_tools.PROMPTS / "answer_only.md"))
            messages, tools = prompted_tools.translate(messages, tools, self.ctx.task, read_prompt), []
            messages = [messages[0], *self._example, *messages[1:]]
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
        thinks = self.settings.llm_thinking
        if temperature is not None and self.provider.thinks_past_temperature and (thinks := bool(thinks)):
            self.ctx.notice("This model ignores the temperature while it thinks. Unset LLM_THINKING to use it.")
        if thinks is not None:
            options |= self.provider.thinking(thinks)
        form = self._grammar() if self.provider.json_mode == "grammar" else self._response_format()
        return self.quirks.options(options | form | self.settings.llm_extra_body)

    def _grammar(self) -> Json:
        if not self._has_a_grammar:
            return {}
        if self.request.schema and (self.tools_are_prompted or not self.tools):
            return {"grammar": grammar.for_json(self.request.schema)}
        if not ((tools := self.tools) and self.tools_are_prompted):
            return {}
        if not self.request.may_call:
            return {"grammar": grammar.for_an_answer()}
        if self._example and first_tool_of_the_turn(self.messages, self.choice) == "calculator":
            may_act = not latest_results(self.messages).are_repeated
            return {"grammar": grammar.for_following_an_example(tools, self.choice, may_act=may_act)}
        words = prompted_tools.thought_openings(self.messages, self.ctx.task, self.ctx.prompt_text)
        if self.choice is not None:
            return {"grammar": grammar.for_the_first_step(tools, self.choice, words)}
        return {"grammar": grammar.for_a_later_step(tools, latest_results(self.messages), words)}

    def _response_format(self) -> Json:
        if self.tools:  # several servers refuse a form beside tools
            return {} if self.request.may_call or self.tools_are_prompted else {"tool_choice": "none"}
        schema = self.request.schema
        if schema and (self.provider.json_mode == "json_schema" or self.quirks.takes_json_schema):
            return {"response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}}
        return {"response_format": {"type": "json_object"}} if schema else {}
