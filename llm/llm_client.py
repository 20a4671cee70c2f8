"""The one client that every agent talks to."""

from collections.abc import Sequence
from functools import cache, cached_property

from pydantic import BaseModel

from llm.backends.base import Backend
from llm.backends.selection import resolve_provider
from llm.calling.model_call import ModelCall
from llm.calling.reply_reading import Validate
from llm.calling.spending import prices_in, purse
from llm.calling.wire_request import RequestWriter
from llm.llm_response import LLMResponse
from llm.messages import Message
from llm.prompting import prompted_tools
from llm.repairs.quirks import Quirks
from llm.structured import Shape, as_shaped, parse
from runtime.context import RunContext
from runtime.errors import UsageError
from runtime.events import Json, ModelReply, ModelRequest
from runtime.i18n import t
from runtime.settings import Settings, get_settings, owners_settings
from runtime.sources.providers import EMBEDDED_CONTEXT_TOKENS, Provider


class LLMClient:
    """Streams replies from the configured provider, and hides its quirks and faults.

    A `role` such as "planner" selects a model through its setting, here PLANNER_MODEL. `model` overrides that.
    Nothing is read or opened until the first live call, so replay works without any settings.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.given_settings = settings  # None: the process's own. The tools and stores of a run follow this too
        self._quirks: dict[str, Quirks] = {}

    async def complete(
        self,
        ctx: RunContext,
        messages: Sequence[Message],
        tools: Sequence[Json] = (),
        *,
        role: str = "llm",
        model: str | None = None,
        shape: type[BaseModel] | None = None,
        may_call: bool = True,
    ) -> LLMResponse:
        """The model's next message: tool calls, or text, which fits `shape` if one is given. It may be `truncated`.

        Leaving the tools out would change the start of the prompt, which a server must then read again. So to get an
        answer in the middle of a tool loop, keep them, and set `may_call` to False.
        """
        schema = shape.model_json_schema() if shape else None
        request = ModelRequest(role=role, messages=list(messages), tools=list(tools), schema=schema, may_call=may_call)
        validate = (lambda text: parse(shape, text).model_dump_json()) if shape else None
        reply = await self.call(ctx, request, model, validate)
        return LLMResponse(reply.message, reply.truncated)

    async def structured(
        self,
        ctx: RunContext,
        messages: Sequence[Message],
        shape: type[Shape],
        *,
        role: str = "llm",
        model: str | None = None,
    ) -> Shape:
        """A reply that fits `shape`. One that does not is sent back to the model with what was wrong."""
        return as_shaped(shape, (await self.complete(ctx, messages, role=role, model=model, shape=shape)).text)

    async def would_use_no_tool(
        self, ctx: RunContext, messages: Sequence[Message], tools: Sequence[Json], *, role: str, model: str | None
    ) -> bool:
        """Only the embedded model is asked. Once it has planned steps, it finds a tool for each, needed or not."""

        async def read(ctx: RunContext) -> list[Json]:
            if self.provider.json_mode != "grammar":
                return []
            writer = await self._writer(ctx, ModelRequest(role=role, messages=messages, tools=list(tools)), model)
            if not writer.must_choose_first:
                return []
            await ModelCall(ctx, self.backend, writer, None).run(None, only_the_choice=True)
            return [{"is_a_tool": any(tool["function"]["name"] == writer.choice for tool in tools)}]

        return any(not found["is_a_tool"] for found in await ctx.lookup("choice", read))

    async def call(
        self, ctx: RunContext, request: ModelRequest, model: str | None, validate: Validate | None
    ) -> ModelReply:
        async def live(ctx: RunContext, request: ModelRequest) -> ModelReply:
            writer = await self._writer(ctx, request, model)
            window = await self.context_tokens(ctx, writer.model)
            return await ModelCall(ctx, self.backend, writer, validate).run(window)

        return await ctx.call("model", request, live)

    async def prepare(self, ctx: RunContext, model: str | None, role: str = "llm") -> str:
        """Gets `model` ready, or else the role's own, and returns its name. An account may not use just any model."""
        usual = self.model_for(role)
        is_doubtful = model and model != usual and (paid := purse.get()) and not paid.allows(model)
        if is_doubtful and model != await self.backend.prepare(ctx, self.model_for("llm")):
            raise UsageError(t("This server does not allow the model {name}.", name=model))
        return await self.backend.prepare(ctx, model or usual)

    async def _writer(self, ctx: RunContext, request: ModelRequest, model: str | None) -> RequestWriter:
        name = await self.prepare(ctx, model or ctx.model, request.role)
        if request.schema or prompted_tools.applies(request.messages, request.tools):
            await self._ask_the_server_what_it_can(ctx, name)
        return RequestWriter(
            ctx=ctx,
            request=request,
            messages=list(request.messages),
            model=name,
            provider=self.provider,
            settings=self.settings,
            quirks=self.quirks_of(name),
        )

    async def _ask_the_server_what_it_can(self, ctx: RunContext, model: str) -> None:
        """Once for each model. This decides between the server's own tool calling and tools in the prompt."""
        quirks, mode, embedded = self.quirks_of(model), self.settings.llm_tool_mode, self.provider.name == "local"
        if quirks.prompted_tools is not None:
            return
        shows_tools = await self.backend.template_shows_tools(model)
        quirks.takes_json_schema = shows_tools is not None  # it is llama.cpp, whose plain JSON mode holds to nothing
        drops_tools = shows_tools is False and (mode == "auto" or embedded)
        quirks.prompted_tools = drops_tools or mode == "prompted"
        if drops_tools and not embedded:
            ctx.repair("The server's chat template drops tools or earlier tool calls, so they go into the prompt.")

    async def context_tokens(self, ctx: RunContext, model: str | None = None) -> int | None:
        """The size of the model's context window, from the settings or else the server. None if neither tells."""
        if self.provider.name == "ollama" and not self.settings.llm_context_tokens:
            name = await self.prepare(ctx, model or ctx.model)
            return await self.backend.context_tokens(name) or self.provider.context_tokens
        return self.provider.context_tokens

    def model_for(self, role: str) -> str | None:
        """None stands for the backend's own default."""
        settings = self.settings
        for_role: str | None = getattr(settings, f"{role}_model", None)
        return for_role or settings.llm_model or settings.chat_agent_model or self.provider.model

    def is_at_hand(self, role: str = "llm", model: str | None = None) -> bool:
        """Whether a call needs no download."""
        return self.provider.name != "local" or self.backend.is_on_this_computer(model or self.model_for(role))

    def check_settings(self) -> None:
        """Raises `UsageError` if they select no usable provider. Otherwise the first call would."""
        resolve_provider(self.settings)

    def close(self) -> None:
        """Unload the embedded model, if this client has loaded one."""
        if "backend" in vars(self):
            self.backend.close()

    def quirks_of(self, model: str) -> Quirks:
        if model not in self._quirks:
            self._quirks[model] = Quirks(max_tokens_field=self.provider.max_tokens_field)
        return self._quirks[model]

    @property
    def settings(self) -> Settings:
        return self.given_settings or get_settings()

    @property
    def prices(self) -> dict[str, float] | None:
        return prices_in(self.settings)

    @cached_property
    def provider(self) -> Provider:
        return resolve_provider(self.settings)

    @cached_property
    def backend(self) -> Backend:
        if self.provider.name == "local":
            from llm.backends.embedded.backend import EmbeddedBackend

            return EmbeddedBackend(
                self.given_settings or owners_settings(), self.provider.context_tokens or EMBEDDED_CONTEXT_TOKENS
            )

        from llm.backends.endpoint import Endpoint
        from llm.backends.ollama import OllamaBackend
        from llm.backends.remote import RemoteBackend

        endpoint = Endpoint(self.provider.base_url, self.provider.api_key, provider=self.provider.name)
        if self.provider.name == "ollama":
            return OllamaBackend(endpoint)
        return RemoteBackend(endpoint, may_be_llama_cpp=self.provider.name == "custom")


@cache
def get_llm_client() -> LLMClient:
    return LLMClient()


def client_of(ctx: RunContext) -> LLMClient:
    """The client of the agent that is running, for the tools and stores below it."""
    return ctx.keep("llm", get_llm_client)


def settings_of(ctx: RunContext) -> Settings:
    return client_of(ctx).given_settings or get_settings()
