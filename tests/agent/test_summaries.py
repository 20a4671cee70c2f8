import json
import re

from agent.chat_agent import ChatAgent
from agent.core.conversation import Conversation
from llm.tokens import estimate
from runtime.events import Summarised
from tests.support.model import act, call, refuse
from tests.support.runs import notices, of_type, run

FACT = re.compile(r"code is \w+")


def is_summary(body):
    return body["messages"][-1]["content"].startswith("<text>")


def forgetful(body):
    """Like a model, it knows only what is in the request."""
    text = "\n".join(str(message["content"]) for message in body["messages"])
    assert estimate(text) < 4096
    facts = " ".join(dict.fromkeys(FACT.findall(text)))
    return (
        f"Small talk about many things. {facts}" + " Nothing else matters." * 25
        if is_summary(body)
        else facts + " Yes." * 60
    )


def test_a_fact_from_turn_2_is_known_at_turn_60_in_4096_tokens(model, configure, cli):
    configure(LLM_CONTEXT_TOKENS=4096)
    model.otherwise = lambda body: forgetful(body) if is_summary(body) or "code?" in str(body) else "Yes. " * 60
    chat, summarised = ChatAgent(tool_names=[]), []
    for turn in range(1, 60):
        response = chat.run_sync("My code is K7Q." if turn == 2 else f"Turn {turn}.", listeners=[(events := []).append])
        summarised += [response.run_id for event in events if isinstance(event, Summarised)]
    resumed = ChatAgent(tool_names=[], conversation=Conversation(resume=True))
    assert "code is K7Q" in resumed.run_sync("What is my code?").answer
    assert 3 <= len(summarised) <= 15 and "Turn 3." not in model.text(-1) and "Turn 59." in model.text(-1)
    first_summary = next(body for body in model.requests if is_summary(body))["messages"][-1]["content"]
    after_the_text = first_summary.partition("</text>")[2]
    assert "My code is K7Q." in after_the_text and "Yes." not in after_the_text
    assert any("too long" in body["messages"][0]["content"] for body in model.requests)

    configure(LLM_CONTEXT_TOKENS=None)
    replayed = cli("runs", "replay", summarised[-1])
    assert replayed.returncode == 0 and "Notes, in place of" in replayed.stderr
    assert cli("runs", "fork", summarised[0], "--at", 1).returncode == 0 and "code is K7Q" in model.text(-1)


def test_a_failed_summary_does_not_end_the_turn_and_is_tried_again(model, configure):
    configure(LLM_CONTEXT_TOKENS=2000)
    model.otherwise = lambda body: refuse(400, "no") if is_summary(body) else "Yes. " * 150
    conversation = Conversation()
    turns = [run(text, ChatAgent, conversation=conversation, tool_names=[]) for text in ["code is K7Q", *"abcd"]]
    assert turns[-1].ok and "The summary failed" in notices(turns[-1])
    model.otherwise = forgetful
    assert "K7Q" in run("e", ChatAgent, conversation=conversation, tool_names=[]).answer


def test_a_long_loop_keeps_what_its_first_step_found(model, configure, cli):
    def page(number: int) -> str:
        """Read a page."""
        return ("The code is K7Q. " if number == 1 else "") + f"Page {number} goes on. " * 60

    def reads_twelve_pages(body):
        number = None if is_summary(body) else next(numbers, None)
        return act(call("page", {"number": number})) if number else forgetful(body)

    configure(LLM_CONTEXT_TOKENS=4096)
    numbers, model.otherwise = iter(range(1, 13)), reads_twelve_pages
    response = run("Read it all.", tools=[page], tool_names=None, max_steps=20)
    assert "K7Q" in response.answer and of_type(response, Summarised) and "were cut" not in notices(response)
    assert "Page 1 goes" not in model.text(-1) and "Read it all." in model.text(-1)
    configure(LLM_CONTEXT_TOKENS=None)
    assert json.loads(cli("runs", "replay", "last", "--json").stdout)["answer"] == response.answer
