import sys

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from task import BASE_URL, KEY, MAX_STEPS, MODEL, TOOLS

task, name = sys.argv[1:]
agent = create_agent(ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=KEY, streaming=True), [TOOLS[name]])
state = agent.invoke({"messages": [("user", task)]}, {"recursion_limit": 3 * MAX_STEPS, "max_concurrency": 8})
print(state["messages"][-1].content)
