"""An agent's run as a chat completion. Its trace is the reasoning, and its answer the content."""

import secrets
import time
from bisect import bisect_right
from collections.abc import Callable

from agent.context.earlier_turns import seen_in, with_earlier_turns
from agent.core.conversation import GivenConversation
from agent.core.response import AgentResponse
from agent.registry import agent_class
from lab.report.narration import Narrator
from llm.tokens import TokenCounter
from runtime.errors import ModelError
from runtime.events import PRIVATE, Event, Json
from web.classroom.visitors import require_budget
from web.exchange import served_tools
from web.openai_api.request import ChatRequest


class Completion:
    def __init__(self, asked: ChatRequest) -> None:
        self._asked, self._response, self._trace = asked, AgentResponse(), list[str]()
        self._about = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": asked.model}
        self.agent = agent = agent_class(asked.model)(
            session=asked.session_id or f"unnamed-{secrets.token_hex(6)}", tool_names=served_tools()
        )
        agent.instructions = "\n\n".join(filter(None, [agent.instructions, asked.instructions])) or None
        agent.temperature = agent.temperature if asked.temperature is None else asked.temperature

    async def run(self, on_reasoning: Callable[[str], None] = lambda text: None) -> None:
        """Raises `ModelError` if there is no answer. Nobody is there to approve a call."""
        asked, narrator, task = self._asked, Narrator(verbose=False), self._asked.prompt

        def narrate(event: Event) -> None:
            for line in narrator.lines(event):
                self._trace.append(text := ": ".join(filter(None, [line.label, line.text])) + "\n")
                on_reasoning(text)

        if hasattr(self.agent, "conversation"):
            self.agent.conversation = GivenConversation(asked.earlier)
        elif asked.earlier:
            task = with_earlier_turns(asked.earlier, task)
        seen = seen_in(asked.earlier, asked.prompt, [PRIVATE]) if len(asked.messages) > 1 else None
        self._response = await self.agent.execute(task, listeners=[narrate], isolated=not asked.session_id, seen=seen)
        if not (self._response.ok or self._response.stop_reason == "truncated"):
            require_budget()
            raise ModelError(self._response.error)

    def whole(self) -> Json:
        text, finish_reason = self._answer()
        message = {"role": "assistant", "content": text, "reasoning_content": "".join(self._trace)}
        choice = {"index": 0, "message": message, "finish_reason": finish_reason}
        return self._about | {"object": "chat.completion", "choices": [choice]} | self._totals()

    def chunk(self, finish_reason: str | None = None, **delta: str) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._about | {"object": "chat.completion.chunk", "choices": [choice]}

    def last_chunks(self) -> list[Json]:
        """The answer comes only now. Until a run ends, any text may be a draft, and a chunk cannot be taken back."""
        text, finish_reason = self._answer()
        totals: Json = self.chunk() | {"choices": []} | self._totals()
        return [
            self.chunk(content=text),
            self.chunk(finish_reason),
            *[totals] * self._asked.stream_options.include_usage,
        ]

    def _answer(self) -> tuple[str, str]:
        answer, most = self._response.answer, self._asked.max_completion_tokens or self._asked.max_tokens
        count, ends = TokenCounter(self.agent.llm.settings).text, range(1, len(answer) + 1)
        text = answer[: bisect_right(ends, most, key=lambda end: count(answer[:end]))] if most else answer
        return text, "stop" if text == answer and self._response.ok else "length"

    def _totals(self) -> Json:
        usage = self._response.usage
        counts = {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
        details = {"total_tokens": usage.total, "prompt_tokens_details": {"cached_tokens": usage.cached_tokens}}
        return {"usage": counts | details, "run_id": self._response.run_id}
