import sys
from collections.abc import AsyncIterable

from pydantic_ai import Agent, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from task import BASE_URL, KEY, MAX_STEPS, MODEL, TOOLS


async def read_stream(_: object, events: AsyncIterable[object]) -> None:
    async for _ in events:
        pass


task, name = sys.argv[1:]
agent = Agent(OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=BASE_URL, api_key=KEY)), tools=[TOOLS[name]])
print(agent.run_sync(task, event_stream_handler=read_stream, usage_limits=UsageLimits(request_limit=MAX_STEPS)).output)
