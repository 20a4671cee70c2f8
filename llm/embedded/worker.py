"""The process that holds the embedded model.

The runtime blocks Python while it loads, writes to the terminal, and takes the process with it when memory runs out,
so it lives apart. Jobs and replies are JSON lines on standard input and output.

    python worker.py quantise SOURCE TARGET
    python worker.py serve FOLDER
"""

import json
import os
import queue
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DEFAULT_MAX_TOKENS = 640
CACHED_PROMPTS = 6  # on a CPU this turns the cache on, but sets no limit; process.py does that
IDLE_SECONDS = 1.0  # before a background job starts; the calls of one run follow each other sooner than that
_SAMPLING = ("top_p", "top_k", "min_p", "presence_penalty", "frequency_penalty", "repetition_penalty")
# Spaced as json.dumps spaces it, so a reply that is sent back matches the cache. Free spacing can also loop for ever.
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}


def quantise(source: str, target: str) -> None:
    from mistralrs import ModelDType, Runner, Which

    # The default type widens every weight first, which needs half as much memory again.
    which = Which.Plain(model_id=source, write_uqff=str(Path(target, "model.uqff")), dtype=ModelDType.BF16)
    # 6 bits, not 8: on a processor without VNNI, the runtime reads a prompt six times more slowly at 8.
    Runner(which, in_situ_quant="Q6K", token_source="none")


class Server:
    def __init__(self, folder: str) -> None:
        self._replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(2, 1)  # whatever the runtime prints must stay out of the replies
        self._jobs: queue.Queue[Json] = queue.Queue()
        self._background_jobs: queue.Queue[Json] = queue.Queue()
        self._cancelled: set[int] = set()

        from mistralrs import ModelDType, Runner, Which

        shards = [str(path) for path in sorted(Path(folder).glob("*.uqff"))]
        which = Which.Plain(model_id=folder, from_uqff=shards, dtype=ModelDType.F32)  # a third faster than BF16
        self._runner = Runner(which, max_seqs=1, prefix_cache_n=CACHED_PROMPTS, token_source="none")

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        self._reply({"id": 0, "done": True})
        while True:
            try:
                job = self._jobs.get(timeout=IDLE_SECONDS)
            except queue.Empty:
                if self._background_jobs.empty():
                    continue
                job = self._background_jobs.get()
            try:
                self._work_on(job)
            except Exception as error:
                self._reply({"id": job["id"], "error": str(error)})

    def _listen(self) -> None:
        for line in sys.stdin:
            job = json.loads(line)
            if job.get("cancel"):
                self._cancelled.add(job["id"])
            else:
                (self._background_jobs if job["background"] else self._jobs).put(job)
        os._exit(0)  # the program that started this one has gone

    def _work_on(self, job: Json) -> None:
        """A background job gives way as soon as anyone is waiting, and starts again later. So it is not streamed."""
        held: list[Json] = []
        for chunk in () if job["id"] in self._cancelled else self._generate(job["body"]):
            if job["id"] in self._cancelled:
                return
            if not job["background"]:
                self._reply({"id": job["id"], "chunk": chunk})
            elif self._jobs.empty():
                held.append(chunk)
            else:
                self._background_jobs.put(job)
                return
        for chunk in held:
            self._reply({"id": job["id"], "chunk": chunk})
        self._reply({"id": job["id"], "done": True})

    def _generate(self, body: Json) -> Iterator[Json]:
        from mistralrs import ChatCompletionRequest

        options = {name: body[name] for name in _SAMPLING if name in body}
        if schema := body.get("response_format", {}).get("json_schema", {}).get("schema"):
            options |= {"grammar": json.dumps({"x-guidance": _JSON_STYLE, **schema}), "grammar_type": "json_schema"}
        request = ChatCompletionRequest(
            model="default",
            messages=[{"role": message["role"], "content": message["content"]} for message in body["messages"]],
            max_tokens=body.get("max_tokens", DEFAULT_MAX_TOKENS),
            temperature=body.get("temperature", 0.0),
            enable_thinking=False,
            stream=True,
            **options,
        )
        for chunk in self._runner.send_chat_completion_request(request):
            choice = chunk.choices[0]
            delta = {"content": choice.delta.content}
            yield {"choices": [{"delta": delta, "finish_reason": choice.finish_reason}], "usage": _usage(chunk.usage)}

    def _reply(self, line: Json) -> None:
        print(json.dumps(line), file=self._replies, flush=True)


def _usage(usage: Any) -> Json | None:
    if usage is None:
        return None
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": getattr(usage.prompt_tokens_details, "cached_tokens", 0)},
    }


if __name__ == "__main__":
    if sys.argv[1] == "quantise":
        quantise(*sys.argv[2:])
    else:
        Server(sys.argv[2]).serve()
