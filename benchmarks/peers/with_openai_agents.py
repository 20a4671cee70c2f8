import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI
from task import BASE_URL, KEY, MAX_STEPS, MODEL, TOOLS


async def main(task: str, name: str) -> None:
    set_tracing_disabled(True)
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(8))  # the default has 6 threads on two cores
    model = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=BASE_URL, api_key=KEY))
    result = Runner.run_streamed(
        Agent("agent", model=model, tools=[function_tool(TOOLS[name])]), task, max_turns=MAX_STEPS
    )
    async for _ in result.stream_events():
        pass
    print(result.final_output)


asyncio.run(main(*sys.argv[1:]))
