"""The other side of `session.py` for monty. It runs as a job, in a process of its own."""

import json
import sys
from functools import partial

from runtime.events import Json
from tools.builtin.sandbox.common import Limits
from tools.builtin.sandbox.monty import Printed, limit_behind, resource_limits


def work(functions: list[str], given: Json) -> None:
    from pydantic_monty import Monty, MontyError

    limits, outside = Limits(**given), {name: partial(_call_outside, name) for name in functions}
    with Monty(max_processes=1) as pool, pool.checkout(limits=resource_limits(limits)) as session:
        for line in sys.stdin.buffer:
            printed, failed, limit = Printed(limits, session.worker_pid), False, ""
            try:
                value = session.feed_run(json.loads(line)["code"], external_lookup=outside, print_callback=printed)
                ending = "" if value is None else repr(value)
            except MontyError as error:
                failed, limit = True, limit_behind(error.exception())
                ending = getattr(error, "display", error.__str__)()
            if len(printed.data) + len(ending) > limits.output_bytes:
                _send({"output": "", "failed": True, "limit": "output"})
            else:
                _send({"output": printed.data.decode() + ending, "failed": failed, "limit": limit})


def _call_outside(name: str, /, *arguments: object, **keywords: object) -> object:
    _send({"call": name, "arguments": arguments, "keywords": keywords})
    if "error" in (reply := json.loads(sys.stdin.buffer.readline())):
        raise RuntimeError(reply["error"])
    return reply["value"]


def _send(message: Json) -> None:
    print(json.dumps(message, default=str), flush=True)
