import json
import re

import pytest

from agent.chat_agent import ChatAgent
from agent.core.conversation import Conversation
from llm.tokens import estimate
from runtime.events import Summarised
from tests.support.model import act, call, refuse, say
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
        response = chat.run_sync("My code is K7Q." if turn == 2 else f"Turn {turn}?", listeners=[(events := []).append])
        summarised += [response.run_id for event in events if isinstance(event, Summarised)]
    resumed = ChatAgent(tool_names=[], conversation=Conversation(resume=True))
    assert "code is K7Q" in resumed.run_sync("What is my code?").answer
    assert 3 <= len(summarised) <= 15 and "Turn 3?" not in model.text(-1) and "Turn 59?" in model.text(-1)
    assert any("too long" in body["messages"][0]["content"] for body in model.requests)

    configure(LLM_CONTEXT_TOKENS=None)
    replayed = cli("runs", "replay", "--check", summarised[-1])
    assert replayed.returncode == 0 and "Notes, in place of" in replayed.stderr
    assert cli("runs", "fork", summarised[0], "--at", 1).returncode == 0 and "code is K7Q" in model.text(-1)


def notes_after(model, configure, messages, summary="Small talk."):
    configure(LLM_CONTEXT_TOKENS=2000)
    model.otherwise, conversation = lambda body: summary if is_summary(body) else "Yes. " * 100, Conversation()
    turns = [run(text, ChatAgent, conversation=conversation, tool_names=[]) for text in messages]
    return [event.text for turn in turns for event in of_type(turn, Summarised)]


def test_the_users_statements_are_quoted_and_outlast_a_rewriting_that_forgets_them(model, configure):
    told = ["Can I see fog? My boat is called Wren.", "我的猫叫芝麻。它为什么不喝水？", "The budget is 6,450 euros."]
    notes = notes_after(model, configure, [*told, *["Tell me a joke."] * 20], summary="Small talk. " * 40)
    quoted = [line for line in notes[-1].splitlines() if line.startswith(">")]
    assert quoted == ["> My boat is called Wren.", "> 我的猫叫芝麻。", "> The budget is 6,450 euros."]
    assert any("too long" in body["messages"][0]["content"] for body in model.requests)


def test_a_pasted_text_gives_only_a_few_quotes(model, configure):
    pasted = " ".join(f"Row {number} is done." for number in range(40))
    assert notes_after(model, configure, [pasted, *["Tell me a joke."] * 8])[-1].count("> Row") == 3


def test_the_oldest_quotes_are_rewritten_when_there_are_too_many(model, configure):
    notes = notes_after(model, configure, [f"Box {number} holds {'red and blue ' * 8}things." for number in range(25)])
    assert "> Box 0 " in notes[0] and "> Box 0 " not in notes[-1] and max(map(estimate, notes)) <= 2000 / 6
    assert any("Box 0 " in str(body) and "too long" in str(body) for body in model.requests)


@pytest.mark.parametrize(("text", "asked"), [("请介绍一下长江。", "请用中文"), ("請介紹一下長江。", "請用繁體中文")])
def test_notes_are_asked_for_in_the_script_of_the_conversation(model, configure, text, asked):
    notes_after(model, configure, [text] * 8)
    assert asked in next(filter(is_summary, model.requests))["messages"][-1]["content"]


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
    assert json.loads(cli("runs", "replay", "--check", "last", "--json").stdout)["answer"] == response.answer


@pytest.mark.parametrize("unusable", [say("The code is", finish="length"), say(" ")])
def test_a_summary_that_is_cut_off_or_empty_replaces_nothing(model, configure, unusable):
    configure(LLM_CONTEXT_TOKENS=2000)
    model.otherwise = lambda body: unusable if is_summary(body) else "Yes. " * 150
    conversation = Conversation()
    assert all(run(text, ChatAgent, conversation=conversation, tool_names=[]).ok for text in ["code is K7Q", *"abcd"])
    model.otherwise = forgetful
    assert "K7Q" in run("e", ChatAgent, conversation=conversation, tool_names=[]).answer
