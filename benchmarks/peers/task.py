"""What every contender of the overhead benchmark is given. Each peer runs as: python PEER.py TASK TOOL"""

import os

from slow_tool import slow_lookup

BASE_URL, MODEL, KEY = os.environ["LLM_BASE_URL"], "scripted", "none"
MAX_STEPS = 1000


def calculator(expression: str) -> str:
    """Add numbers.

    Args:
        expression: such as 1 + 2
    """
    return str(sum(map(int, expression.split("+"))))


TOOLS = {tool.__name__: tool for tool in (calculator, slow_lookup)}
