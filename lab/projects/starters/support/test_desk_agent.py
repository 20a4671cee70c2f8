"""These tests need no model: a scripted one gives the replies that are listed."""

from desk_agent import DeskAgent
from library import Library

from llm.scripted import ScriptedLLM, tool_call


def test_a_loan_is_renewed():
    library = Library()
    library.renew_loan("L1")
    assert library.loans["L1"]["days_left"] == 21


def test_nothing_is_renewed_without_approval():
    llm = ScriptedLLM([tool_call("renew_loan", loan_id="L1"), "I may not do that."])
    response = DeskAgent(llm=llm).run_sync("Please renew my loan L1.")
    assert [call["tool"] for call in response.blocked] == ["renew_loan"], response.error
