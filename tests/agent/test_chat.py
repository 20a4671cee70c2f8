from agent.chat_agent import ChatAgent
from agent.core.conversation import Conversation
from tests.support.model import calculate, refuse, words_of


def chat(**options):
    return ChatAgent(tool_names=["calculator"], **options)


def test_history_is_saved_and_resumed_within_its_session(model):
    model.otherwise = "ok"
    chat(session="a").run_sync("first-words")
    chat(session="a", conversation=Conversation(resume=True)).run_sync("second")
    chat(session="b", conversation=Conversation(resume=True)).run_sync("third")
    chat(session="a").run_sync("fourth")
    assert ["first-words" in model.text(index) for index in (1, 2, 3)] == [True, False, False]


def test_history_is_summarised_by_whole_exchanges(model, configure):
    def reply(body):
        last = body["messages"][-1]
        if last["content"].startswith("<text>"):
            return "Sums."
        return "好" * 80 if last["role"] == "tool" else calculate("1+1")

    configure(LLM_CONTEXT_TOKENS=1200)
    agent, model.otherwise = chat(), reply
    assert all(agent.run_sync(f"question-{turn}").ok for turn in range(6))
    roles = [message["role"] for message in model.requests[-2]["messages"]]
    assert roles == ["system", "user", "assistant", *["user", "assistant", "tool", "assistant"], "user"]
    assert "Sums." in model.text(-2) and "question-4" in model.text(-2)


def test_a_last_exchange_that_is_too_big_keeps_its_question_and_answer(model, configure):
    configure(LLM_CONTEXT_TOKENS=2000)
    agent = chat()
    model.script(calculate("9^4000"), "It is huge.", "ok")
    agent.run_sync("the power")
    agent.run_sync("why?")
    assert [words_of(message) for message in model.requests[-1]["messages"][1:]] == [
        "the power",
        "It is huge.",
        "why?",
    ]


def test_a_failed_turn_leaves_the_history_sound(model):
    agent = chat()
    model.script(calculate("1"), refuse(400, "no"), "ok")
    assert agent.run_sync("lost").stop_reason == "error"
    assert agent.run_sync("next").answer == "ok"
    assert "lost" not in model.text(-1)
