"""Exercise 8: an MCP server. README.md says what to do."""

import json
import sys
from typing import Any

Json = dict[str, Any]

TOOL = {
    "name": "count_letter",
    "description": "Count how often a letter occurs in a word.",
    "inputSchema": {
        "type": "object",
        "properties": {"word": {"type": "string"}, "letter": {"type": "string"}},
        "required": ["word", "letter"],
    },
}


def count_letter(word: str, letter: str) -> int:
    if len(letter) != 1:
        raise ValueError("Give exactly one letter.")
    return word.lower().count(letter.lower())


def handle(request: Json) -> Json | None:
    """The response to one message from the client, or None if it needs none."""
    raise NotImplementedError


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        if (response := handle(json.loads(line))) is not None:
            print(json.dumps(response), flush=True)
