"""The process that quantises or holds a safetensors model. mistral.rs has no server in Python, so this is a small one.

`server_process.py` starts it, and says how the two talk.
"""

import hmac
import json
import os
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import chain
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_SAMPLING = (
    "max_tokens", "temperature", "top_p", "top_k", "min_p", "presence_penalty", "frequency_penalty",
    "repetition_penalty",
)  # fmt: skip


def quantise(source: str, target: str) -> None:
    from mistralrs import ModelDType, Runner, Which

    # The default type widens every weight first, which needs half as much memory again.
    which = Which.Plain(model_id=source, write_uqff=str(Path(target, "model.uqff")), dtype=ModelDType.BF16)
    # 6 bits, not 8: on a processor without VNNI, the runtime reads a prompt six times more slowly at 8.
    Runner(which, in_situ_quant="Q6K", token_source="none")


class Server(HTTPServer):
    def __init__(self, folder: str, key: str) -> None:
        from mistralrs import ModelDType, Runner, Which

        shards = [str(path) for path in sorted(Path(folder).glob("*.uqff"))]
        which = Which.Plain(model_id=folder, from_uqff=shards, dtype=ModelDType.F32)  # a third faster than BF16
        # The prompt cache is off: on a CPU the runtime never empties it, and it grows by 0.2 GB a call.
        self._runner, self.key = Runner(which, max_seqs=1, prefix_cache_n=0, token_source="none"), key
        super().__init__(("127.0.0.1", 0), _Handler)

    def generate(self, body: Json) -> Iterator[Json]:
        from mistralrs import ChatCompletionRequest

        options = {name: body[name] for name in _SAMPLING if name in body}
        if "grammar" in body:
            options |= {"grammar": body["grammar"], "grammar_type": "lark"}
        request = ChatCompletionRequest(
            model="default",
            messages=[{"role": message["role"], "content": message["content"]} for message in body["messages"]],
            enable_thinking=body.get("chat_template_kwargs", {}).get("enable_thinking", False),
            stream=True,
            **options,
        )
        for chunk in self._runner.send_chat_completion_request(request):
            choice, used = chunk.choices[0], chunk.usage
            yield {
                "choices": [{"delta": {"content": choice.delta.content}, "finish_reason": choice.finish_reason}],
                "usage": used and {"prompt_tokens": used.prompt_tokens, "completion_tokens": used.completion_tokens},
            }


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        if not hmac.compare_digest(
            self.headers.get("Authorization", "").encode(), f"Bearer {self.server.key}".encode()
        ):
            return self._begin(401, "text/plain")
        chunks = self.server.generate(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        try:
            first = next(chunks)
        except Exception as error:
            self._begin(400, "application/json")
            self.wfile.write(json.dumps({"error": str(error)}).encode())
        else:
            self._begin(200, "text/event-stream")
            self.wfile.writelines(f"data: {json.dumps(chunk)}\n\n".encode() for chunk in chain([first], chunks))
        return None

    def _begin(self, status: int, content_type: str) -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()


if __name__ == "__main__":
    given, to_parent = json.loads(sys.stdin.readline()), os.dup(1)
    os.dup2(2, 1)  # whatever the runtime prints belongs in the log
    if "quantise_into" in given:
        quantise(given["model"], given["quantise_into"])
    else:
        server = Server(given["model"], given["key"])
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.write(to_parent, f"http://127.0.0.1:{server.server_port}\n".encode())
        sys.stdin.read()
    os._exit(0)
