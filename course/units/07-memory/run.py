from typing import Any

from course.running import Bench
from llm.messages import system, user
from llm.repairs.lenient_json import lenient

INSTRUCTION = """List every fact about the user that their message mentions. Reply with a JSON list alone.
For "I teach chemistry. My cat is called Momo." you would write:
[{"attribute": "job", "value": "teach chemistry", "quote": "I teach chemistry"},
 {"attribute": "pet", "value": "Momo", "quote": "My cat is called Momo"}]"""


def run(code: Any, bench: Bench, task: str) -> object:
    listed = lenient(bench.model([system(INSTRUCTION), user(task)]))
    given = [one for one in (listed if isinstance(listed, list) else [listed]) if isinstance(one, dict)]
    proposals = [{name: str(one.get(name, "")) for name in ("attribute", "value", "quote")} for one in given]
    memory: dict[str, str] = {}
    code.remember(memory, proposals, task)
    return f"memory = {memory}"
