import json
import sys
from concurrent.futures import ThreadPoolExecutor

from openai import OpenAI
from task import BASE_URL, KEY, MODEL, TOOLS

task, name = sys.argv[1:]
client, messages = OpenAI(base_url=BASE_URL, api_key=KEY), [{"role": "user", "content": task}]
tools = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}}]
with ThreadPoolExecutor(8) as pool:
    while True:
        text, calls = "", []
        for chunk in client.chat.completions.create(model=MODEL, messages=messages, tools=tools, stream=True):
            for choice in chunk.choices:
                text += choice.delta.content or ""
                calls += [call.model_dump(exclude={"index"}) for call in choice.delta.tool_calls or ()]
        if not calls:
            break
        results = pool.map(lambda call: TOOLS[name](**json.loads(call["function"]["arguments"])), calls)
        messages.append({"role": "assistant", "content": text, "tool_calls": calls})
        for call, result in zip(calls, results, strict=True):
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
print(text)
