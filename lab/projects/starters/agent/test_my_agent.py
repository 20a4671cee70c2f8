"""These tests need no model: a scripted one gives the replies that are listed."""

from my_agent import MyAgent
from my_tools import count_letter

from llm.scripted import ScriptedLLM


def test_the_count_reaches_the_model():
    llm = ScriptedLLM([{"word": "Strawberry", "letter": "r"}, "There are 3."])
    response = MyAgent(llm=llm, tools=[count_letter]).run_sync("How many r's are in Strawberry?")
    assert response.answer == "There are 3.", response.error
    assert "occurs 3 times" in llm.requests[1]["messages"][0]["content"]


def test_another_kind_of_task_needs_no_tool():
    llm = ScriptedLLM([{"word": "", "letter": ""}, "Canberra."])
    response = MyAgent(llm=llm, tools=[count_letter]).run_sync("What is the capital of Australia?")
    assert (response.answer, response.tool_calls) == ("Canberra.", []), response.error
