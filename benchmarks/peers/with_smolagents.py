import sys

from smolagents import LogLevel, OpenAIModel, ToolCallingAgent, tool
from task import BASE_URL, KEY, MAX_STEPS, MODEL, TOOLS

task, name = sys.argv[1:]
agent = ToolCallingAgent(
    [tool(TOOLS[name])],
    OpenAIModel(MODEL, api_base=BASE_URL, api_key=KEY),
    max_steps=MAX_STEPS,
    max_tool_threads=8,
    stream_outputs=True,
    verbosity_level=LogLevel.OFF,
)
print(agent.run(task))
