"""An agent as a program or a notebook uses it."""

import pytest

from agent.plan_and_solve_agent import PlanAndSolveAgent
from agent.react_agent import ReActAgent
from llm.scripted import ScriptedLLM, tool_call
from runtime.errors import UsageError
from tests.support import ROOT
from tests.support.model import act, call


def shout(text: str) -> str:
    """Say it loudly."""
    return text.upper()


def test_tools_may_be_a_list_of_functions_and_the_trace_shows_as_html():
    llm = ScriptedLLM([tool_call("shout", text="<b>hi</b>"), "<script>"])
    page = ReActAgent(llm=llm, tools=[shout]).run_sync("x")._repr_html_()
    assert ("&lt;B&gt;HI" in page, "&lt;script&gt;" in page, "<script>" in page) == (True, True, False)


def test_temperature_and_instructions_reach_every_call():
    llm = ScriptedLLM([{"steps": ["Do it."]}, "done", "done"])
    assert PlanAndSolveAgent(llm=llm, tools=[], temperature=0, instructions="Rhyme.").run_sync("x").ok
    assert [(one["temperature"], one["messages"][0]["content"].count("Rhyme.")) for one in llm.requests] == [(0, 1)] * 3
    with pytest.raises(UsageError, match="from 0 to 2"):
        ReActAgent(temperature=3)


def test_a_subclass_may_set_them():
    class Poet(ReActAgent):
        instructions, temperature = "Rhyme.", 0.2

    llm = ScriptedLLM(["ok"])
    assert Poet(llm=llm, tools=[]).run_sync("x").ok
    (request,) = llm.requests
    assert (request["temperature"], request["messages"][0]["content"].endswith("Rhyme.")) == (0.2, True)


@pytest.mark.slow
def test_the_notebook_runs(model, configure):
    import nbformat
    from nbclient import NotebookClient

    def reply(body):
        if "response_format" in body:
            return {"word": "strawberry", "letter": "r"}
        needs_a_tool = "tools" in body and body["messages"][-1]["role"] != "tool"
        return act(call("count_letter", {"text": "strawberry", "letter": "r"})) if needs_a_tool else "Final answer: 3"

    model.otherwise = reply
    configure(PYTHONPATH=ROOT)
    notebook = NotebookClient(nbformat.read(ROOT / "examples" / "first_agent.ipynb", 4), timeout=120).execute()
    shown = [output["data"].get("text/html", "") for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("count_letter" in html and "Final answer: 3" in html for html in shown) == 2
