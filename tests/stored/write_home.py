"""Writes a small home folder with one of everything, on scripted stand-ins.

python -m tests.stored.write_home tests/stored/home-N

Add a new folder when a format changes. Never write an old one again: it stands for what users already have.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from agent.core.session import Session
from agent.registry import AGENTS
from console.commands.lab import compare, evaluate
from course.progress import Progress
from database.db_connection import get_db_connection
from llm.llm_client import LLMClient
from memory.keeper import get_memory_keeper
from memory.manual import exported
from rag.document_preprocess.pages import Page
from rag.rag_store import get_rag_store
from runtime.settings import Settings, get_settings, reload_settings
from tests.support.encoders import Encoders
from tests.support.model import Model, act, calculate, call
from web.page.views.begun import Begun

REBUILT = ("vectors", "cache", "locks", "*.lock")
SCRIPTS = {
    "direct": ["42"],
    "react": [act(call("rag_query", {"query": "deposit"})), "It is 60 [1]."],
    "plan": [{"steps": ["Multiply."]}, calculate("6*7"), "42", "42"],
    "reflection": ["41", {"critique": "Wrong.", "approved": False}, "42", {"critique": "", "approved": True}],
    "code": ["```python\nprint(calculator('6*7'))\n```", "Answer: 42"],
    "vote": ["42"] * 4,
    "reflexion": ["```python\ndef f(): return 42\n```", {"tests": ["assert f() == 42"]}],
    "tree": ["Final answer: 42", "sure"],
    "orchestrator": [
        {"question": "6*7?"},
        {"calls": [{"id": "E1", "tool": "calculator", "arguments": {"expression": "6*7"}}]},
        "42",
    ],
    "math": [calculate("6*7"), "Final answer: 42"],
    "team": [act(call("transfer_to_agent", {"agent_name": "translation_assistant"})), "Bonsoir."],
    "workspace": [act(call("write_file", {"path": "报告.txt", "content": "四十二"})), "Saved."],
}


def fill(model, home):
    get_rag_store().put("default", "/documents/library.md", [Page("The deposit for the telescope is 60.")])
    options = {"tool_names": ["calculator", "rag_query", "write_file"], "session": "工作"}
    for name, script in SCRIPTS.items():
        model.script(*script)
        assert AGENTS[name].load()(**options).run_sync("What is it?").ok
    keeper, chat = get_memory_keeper(), AGENTS["chat"].load()(**options)
    for said, city in (("I live in Oslo", "Oslo"), ("I moved to Ghent", "Ghent")):
        keeper.finish()
        proposal = {"evidence": said, "subject": "user", "attribute": "home", "value": city, "source_type": "fact"}
        model.proposes = lambda body, proposal=proposal: [proposal]
        model.script("Noted.")
        assert chat.run_sync(said).ok
    keeper.finish()
    model.otherwise, model.proposes = "The locker is number 4417.", lambda body: []
    small = LLMClient(get_settings().model_copy(update={"llm_context_tokens": 1000}))
    long_chat = AGENTS["chat"].load()(llm=small, tool_names=[], session="long")
    for _ in range(3):
        assert long_chat.run_sync("Go on. " * 80).ok
    long_chat.memory.finish()
    get_db_connection(small.settings).close()
    Session("工作").workspace.set_persona("Be brief.")
    Session("工作").workspace.upload("table.csv", b"a,b\n1,2\n")
    lines = [json.dumps(exported(keeper.store, memory)) + "\n" for memory in keeper.store.memories("工作")]
    (home / "exported-memories.jsonl").write_text("".join(lines), encoding="utf-8")
    model.otherwise = "42"
    evaluate("starter-en", agents="direct", tools="", limit=1)
    compare("What is 6 * 7?", agents="react", tools="calculator", expect="42")
    Begun(session="default", kb="default", title="starter-en", design={"tasks": "starter-en", "limit": 1}).keep()
    Progress(home).mark("react")
    get_db_connection().close()


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, Model() as chat_server, Encoders() as encoders:
        os.chdir(scratch)
        for setting in Settings.model_fields:
            os.environ.pop(setting.upper(), None)
        Path("mcp.json").write_text('{"mcpServers": {}}', encoding="utf-8")
        os.environ.update(
            PLAYGROUND_HOME=str(written := Path(scratch, "home")), PLAYGROUND_LANG="en", MCP_CONFIG="mcp.json"
        )
        os.environ.update(LLM_BASE_URL=f"{chat_server.url}/v1", LLM_MODEL="scripted", RAG_RERANK_MODEL="none")
        os.environ.update(LLM_PRICE_INPUT="2", LLM_PRICE_OUTPUT="8")
        os.environ.update(EMBEDDING_BASE_URL=f"{encoders.url}/v1", EMBEDDING_MODEL="stand-in")
        reload_settings()
        fill(chat_server, written)
        shutil.copytree(written, target, ignore=shutil.ignore_patterns(*REBUILT))
