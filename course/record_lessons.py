"""Records the lessons again on the configured model, from a checkout.

python -m course.record_lessons [NAME | NAME.zh]...

A lesson's text explains one particular outcome. A run that turns out otherwise is reported, and the old one is kept.
"""

import asyncio
import json
import shutil
import sys
import tempfile
from contextlib import closing
from contextvars import copy_context
from pathlib import Path

from agent.registry import agent_class
from course.lessons.catalog import find_lesson
from course.lessons.lesson_file import SHIPPED
from course.lessons.props import PROPS
from course.lessons.scenes import SCENES
from database.db_connection import get_db_connection
from lab.replay.calls import tally_of
from llm.llm_client import LLMClient
from memory.keeper import get_memory_keeper
from rag.document_folder import SAMPLES
from rag.document_preprocess.document_parser import parse
from rag.rag_store import DEFAULT_KB, get_rag_store
from runtime.context import RunContext
from runtime.i18n import readers_language, t
from runtime.record.run_file import read_run
from runtime.record.run_store import RunStore
from runtime.settings import get_settings
from runtime.terminal import screen
from tools.tool_manager import get_tool_manager

_CHINESE = ".zh"


def record(name: str, home: Path) -> bool:
    """Everything is stored under `home`, so none of the user's documents or memories can get into a lesson."""
    scene = SCENES[name.removesuffix(_CHINESE)]
    task, document = (
        (scene.chinese, "青石茶馆.md") if name.endswith(_CHINESE) else (scene.english, "lantern-library.md")
    )
    readers_language.set("zh-Hans" if name.endswith(_CHINESE) else "en")  # the pretend tools answer in it
    server = {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "examples" / "calendar_server.py")]}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"calendar": server}}), encoding="utf-8")
    scratch = {"playground_home": home, "mcp_config": home / "mcp.json", "mcp_server_url": None, "chroma_url": None}
    settings = get_settings().model_copy(update=scratch | {"approve_tools": ("cancel_order",)})
    with closing(get_db_connection(settings)), closing((llm := LLMClient(settings)).backend):
        if "rag_query" in (scene.tools or ()):
            get_rag_store(settings).put(DEFAULT_KB, document, parse((SAMPLES / document).read_bytes(), ".md"))
        world = ("shop-zh" if name.endswith(_CHINESE) else "shop") if scene.has_the_shop else None
        agent = agent_class(scene.agent)(llm=llm, tool_names=scene.tools, world=world)
        agent.model = asyncio.run(llm.backend.prepare(RunContext(), llm.model_for("llm")))
        agent.run_sync(task)
        get_memory_keeper(settings).finish()

    newest = RunStore(home).paths()[0]  # for Chat, that is the extraction
    response = tally_of(read_run(newest)).response
    if not scene.as_explained(response):
        outcome = response.error or response.answer
        screen.warn(
            t("{name}: kept the old recording, since this run went otherwise: {outcome}", name=name, outcome=outcome)
        )
        return False
    shutil.copyfile(newest, SHIPPED / f"{name}.jsonl")
    screen.say(t("{name}: recorded. Read the lesson again beside it.", name=name))
    return True


def main() -> int:
    names = [
        find_lesson(name.removesuffix(_CHINESE)).name + _CHINESE * name.endswith(_CHINESE) for name in sys.argv[1:]
    ]
    for prop in PROPS:
        get_tool_manager().register(prop)
    missed = 0
    for name in names or [name + ending for name in SCENES for ending in ("", _CHINESE)]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            missed += not copy_context().run(record, name, Path(home))
    return int(missed > 0)


if __name__ == "__main__":
    screen.run_program(main)
