"""A scripted OpenAI-compatible chat server, as strict about tool calls as the real ones."""

import itertools
import json
import re

from tests.support.loopback import Http, Loopback

_ids = itertools.count()
USAGE = {"prompt_tokens": 5000, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 3}}


def chunks(*deltas, finish="stop", usage=USAGE):
    """A streamed reply made of exactly these deltas."""
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    events += [{"choices": [{"delta": {}, "finish_reason": finish}]}] if finish else []
    events += [{"choices": [], "usage": usage}] if finish and usage else []
    return Http("".join(f"data: {json.dumps(event)}\n\n" for event in events), content_type="text/event-stream")


def say(text, **options):
    text = text if isinstance(text, str) else json.dumps(text)
    return chunks(*({"content": text[start : start + 5]} for start in range(0, len(text), 5)), **options)


def call(name, arguments, **extra):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": f"c{next(_ids)}", "type": "function", "function": {"name": name, "arguments": text}, **extra}


def act(*calls, thought="I need a tool."):
    pieces = [{"tool_calls": [{"index": index, **one}]} for index, one in enumerate(calls)]
    return chunks({"content": thought}, *pieces, finish="tool_calls")


def calculate(expression):
    return act(call("calculator", {"expression": expression}))


def refuse(status, message, **headers):
    return Http({"error": {"message": message}}, status, headers=headers)


def protocol_error(messages):
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a tool message answers no call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        for one in message.get("tool_calls") or ():
            json.loads(one["function"]["arguments"])
            waiting.add(one["id"])
    return "a call has no result" if waiting else None


def words_of(message):
    """Its text, without the line that tells the date."""
    return re.sub(r"\A[(（].*\d{4}.*[)）]\n\n", "", message["content"])


def is_extraction(body):
    return '{"memories": [' in body["messages"][0]["content"]


def is_about_memory(body):
    return is_extraction(body) or bool(re.search('{"(earlier_)?tells": ', str(body["messages"][0]["content"])))


class Model(Loopback):
    """Gives the replies of `script` in turn, then asks `otherwise`. A reply may be a function of the request."""

    def __init__(self):
        super().__init__(self._reply)
        self.replies, self.otherwise = [], lambda body: refuse(400, "the script has run out")
        self.props = None  # what llama.cpp says of itself
        self.proposes = lambda body: []  # memory extraction runs in the background, so it is kept out of the script
        self.reads = lambda message: {}  # what differs from a true statement about the user
        self.compares = lambda earlier, later: "changed"

    def script(self, *replies):
        self.replies += replies

    @property
    def requests(self):
        return [seen.body for seen in self.seen if seen.path.endswith("completions") and not is_about_memory(seen.body)]

    @property
    def extractions(self):
        return [seen.body for seen in self.seen if seen.path.endswith("completions") and is_extraction(seen.body)]

    def text(self, index):
        """Everything that request number `index` says."""
        return "\n".join(str(message["content"]) for message in self.requests[index]["messages"])

    def _reply(self, seen):
        if seen.path == "/v1/models":
            return {"data": [{"id": "nomic-embed-text"}, {"id": "listed-model"}]}
        if seen.path == "/props" and self.props:
            return self.props
        if seen.path != "/v1/chat/completions":
            return Http("404 page not found", 404, "text/plain")
        if problem := protocol_error(seen.body["messages"]):
            return refuse(400, problem)
        if is_extraction(seen.body):
            proposed = self.proposes(seen.body)
            return proposed if isinstance(proposed, Http) else say({"memories": proposed})
        if is_about_memory(seen.body):
            asked = seen.body["messages"][-1]["content"]
            if pair := re.fullmatch(r"A: (.*)\nB: (.*)", asked):
                return say({"earlier_tells": "", "later_tells": "", "relation": self.compares(*pair.groups())})
            return say({"tells": "", "whose": "user", "status": "true now"} | self.reads(asked))
        reply = self.replies.pop(0) if self.replies else self.otherwise
        reply = reply(seen.body) if callable(reply) else reply
        return reply if isinstance(reply, Http) else say(reply)
