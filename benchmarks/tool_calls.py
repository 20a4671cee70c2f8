"""How well the configured model calls tools, through the same prompt and repairs as ReAct's first step.

python -m benchmarks.tool_calls FOLDER [--categories A,B] [--skip N] [--limit N]

FOLDER has one JSON Lines file for each category, with cases from the Berkeley Function Calling Leaderboard:
{"id", "question", "tools", "expected": [{"name", "arguments": {parameter: [accepted values]}}]}
"""

import argparse
import asyncio
import json
import re
import sys
import time
from collections import Counter
from itertools import permutations
from pathlib import Path

from jsonschema import Draft202012Validator

from agent.prompts import prompt
from llm.llm_client import get_llm_client
from llm.llm_response import ToolCall
from llm.messages import system, user
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json
from runtime.text.text_file import read_text

CATEGORIES = "simple,multiple,parallel,irrelevance"
MAY_BE_LEFT_OUT = ""


def comparable(value: object) -> object:
    """The leaderboard's rule: text is compared without case, spaces and light punctuation."""
    if isinstance(value, str):
        return re.sub(r"[ ,./\-_*^]", "", value).lower().replace("'", '"')
    if isinstance(value, list):
        return list(map(comparable, value))
    return {key: comparable(inner) for key, inner in value.items()} if isinstance(value, dict) else value


def is_expected(call: ToolCall, expected: Json) -> bool:
    accepted = expected["arguments"]
    return (
        call.name == expected["name"]
        and call.arguments.keys() <= accepted.keys()
        and all(
            comparable(call.arguments.get(name, MAY_BE_LEFT_OUT)) in map(comparable, values)
            for name, values in accepted.items()
        )
    )


def are_right(calls: list[ToolCall], expected: list[Json]) -> bool:
    return len(calls) == len(expected) and any(all(map(is_expected, order, expected)) for order in permutations(calls))


def fits_schema(call: ToolCall, tools: list[Json]) -> bool:
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in tools}
    return call.name in schemas and Draft202012Validator(schemas[call.name]).is_valid(call.arguments)


async def attempt(case: Json) -> Counter[str]:
    ctx = RunContext()
    messages = [system(prompt(ctx, "react")), user(case["question"])]
    try:
        calls = (await get_llm_client().complete(ctx, messages, case["tools"])).tool_calls
    except ModelError as error:
        print(case["id"], "failed:", error, file=sys.stderr)
        return Counter(cases=1, failed=1)
    right = are_right(calls, case["expected"])
    print(case["id"], "right" if right else "wrong", [(call.name, call.arguments) for call in calls], file=sys.stderr)
    fitting = sum(fits_schema(call, case["tools"]) for call in calls)
    return Counter(cases=1, right=int(right), no_call=int(not calls), calls=len(calls), calls_that_fit=fitting)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--categories", default=CATEGORIES)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--limit", type=int)
    options = parser.parse_args()
    for category in options.categories.split(","):
        lines = read_text(options.folder / f"{category}.jsonl").splitlines()[options.skip :][: options.limit]
        began, totals = time.monotonic(), Counter[str]()
        for line in lines:
            totals.update(await attempt(json.loads(line)))
        print(json.dumps({"category": category, **totals, "seconds": round(time.monotonic() - began)}), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
