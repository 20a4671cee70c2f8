"""Whatever is passed to an agent is what its tools and stores use, all the way down."""

import sqlite3
from contextlib import closing

import pytest

from agent.chat_agent import ChatAgent
from agent.react_agent import ReActAgent
from database.db_connection import DbConnection, get_db_connection
from llm.scripted import ScriptedLLM, tool_call
from memory.keeper import MemoryKeeper
from memory.memory_store import MemoryStore
from rag.document_preprocess.pages import Page
from rag.rag_store import RagStore
from runtime.settings import Settings
from tests.support.encoders import Encoders
from tests.support.model import act, call
from tests.support.runs import run

IS_MEANT = {"tells": "", "whose": "user", "status": "true now"}
REMEMBER = tool_call("memory_add", evidence="I live in Oslo", attribute="home", value="Oslo")


@pytest.fixture
def own(tmp_path):
    """Settings that differ from the process's, which have no encoders at all."""
    with Encoders() as server:
        encoders = {"embedding_base_url": f"{server.url}/v1", "embedding_model": "stand-in", "rag_rerank_model": "none"}
        settings = Settings(playground_home=tmp_path / "own", sql_database=tmp_path / "shop.db", **encoders)
        yield settings
        get_db_connection(settings).close()


def test_a_tool_asks_the_client_that_was_passed_in(model):
    llm = ScriptedLLM([tool_call("translate", text="Hello", target_language="French"), "Bonjour", "It is Bonjour."])
    response = ReActAgent(llm=llm, tool_names=["translate"]).run_sync("Translate.")
    assert (response.tool_calls[0].result, len(llm.requests), model.seen) == ("Bonjour", 3, [])


def test_a_tool_asks_the_model_that_was_chosen(model):
    model.script(act(call("translate", {"text": "Hello", "target_language": "French"})), "Bonjour", "Done.")
    run(tool_names=["translate"], model="chosen")
    assert [request["model"] for request in model.requests] == ["chosen"] * 3


def test_tools_and_stores_follow_the_clients_settings(own, home):
    sqlite3.connect(own.sql_database).close()
    with closing(DbConnection(own)) as db:
        RagStore(db).put("default", "bikes.md", [Page("A bicycle costs ten.")])
    calls = tool_call("rag_query", query="bicycle") + tool_call("query_sql", sql="SELECT 7 AS n") + REMEMBER
    llm = ScriptedLLM([calls, IS_MEANT, "Done.", {"memories": []}], own)
    agent = ChatAgent(llm=llm, tool_names=["rag_query", "query_sql", "memory_add"])
    results = [use.result for use in agent.run_sync("I live in Oslo").tool_calls]
    agent.memory.finish()
    assert ["costs ten" in results[0], "7" in results[1], results[2]] == [True, True, "Remembered: home: Oslo"]
    assert (agent.conversation.length("default"), home.exists()) == (1, False)


def test_the_memory_tools_use_the_memory_that_was_passed_in(own):
    keeper = MemoryKeeper(MemoryStore(get_db_connection(own)))
    llm = ScriptedLLM([REMEMBER, IS_MEANT, "Done.", {"memories": []}])
    ChatAgent(llm=llm, memory=keeper, tool_names=["memory_add"]).run_sync("I live in Oslo")
    keeper.finish()
    assert ([memory.text for memory in keeper.store.memories()], MemoryStore().memories()) == (["home: Oslo"], [])
