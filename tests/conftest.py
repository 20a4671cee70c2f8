import os
import signal
import subprocess
import sys

import pytest
from hypothesis import settings as hypothesis_settings

from agent.registry import AGENTS, BUILT_IN
from database.db_connection import get_db_connection
from lab.projects.plugins import PLUGINS
from lab.scoring.grading import OWN_SCORERS
from llm.calling import patience
from llm.encoders.selection import get_embedder, get_reranker
from llm.llm_client import get_llm_client
from memory.keeper import get_memory_keeper
from memory.memory_store import get_memory_store
from rag.document_preprocess import ocr
from rag.rag_store import get_rag_store
from runtime import secrets, status
from runtime.settings import Settings, reload_settings
from tests.support import ROOT
from tests.support import services as stand_ins
from tests.support.encoders import Encoders
from tests.support.loopback import Loopback
from tests.support.model import Model
from tools.tool_manager import get_tool_manager
from tools.world import OWN_WORLDS

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
hypothesis_settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background inherits a Ctrl-C that is ignored


def forget_shared_objects():
    without_plugins = BUILT_IN | {name: entry for name, entry in AGENTS.items() if not entry.project}
    AGENTS.clear()
    AGENTS.update(without_plugins)
    PLUGINS.clear()
    OWN_SCORERS.clear()
    OWN_WORLDS.clear()
    get_memory_keeper().finish()
    for store in (get_rag_store(), get_memory_store()):
        store.later.stop()
    reload_settings()
    get_db_connection().close()
    for accessor in (
        get_llm_client,
        get_tool_manager,
        get_db_connection,
        get_embedder,
        get_reranker,
        get_rag_store,
        get_memory_store,
        get_memory_keeper,
    ):
        accessor.cache_clear()


@pytest.fixture(scope="session")
def _services():
    with Loopback(stand_ins.respond) as server:
        yield server


@pytest.fixture
def services(_services):
    _services.seen.clear()
    return _services


@pytest.fixture
def configure(monkeypatch):
    """Set environment variables, or unset them with None, as if the process had started so."""

    def apply(**values):
        for name, value in values.items():
            monkeypatch.delenv(name, raising=False) if value is None else monkeypatch.setenv(name, str(value))
        forget_shared_objects()

    return apply


@pytest.fixture(autouse=True)
def home(request, tmp_path, monkeypatch, configure, services):
    """Each test has its own home and working folder, and every outside service is a stand-in."""
    real_models = request.node.get_closest_marker("models")
    names = [name.upper() for name in Settings.model_fields if not (real_models and name.startswith("hf_"))]
    configure(**dict.fromkeys([*names, "FORCE_COLOR"]))
    if not real_models:
        configure(HF_HOME=tmp_path / "hf", HF_HUB_CACHE=None, HF_ENDPOINT=services.url)
    configure(PLAYGROUND_HOME=tmp_path / "home", PLAYGROUND_LANG="en", COLUMNS=200, **stand_ins.settings(services.url))
    configure(TIKTOKEN_CACHE_DIR=tmp_path / "tiktoken")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(patience, "FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr(secrets, "_known", ())
    del status.watchers[1:]  # the terminal's, from an earlier test
    yield tmp_path / "home"
    forget_shared_objects()


@pytest.fixture
def model(configure):
    with Model() as server:
        configure(LLM_BASE_URL=f"{server.url}/v1", LLM_MODEL="scripted", LLM_API_KEY="sk-test-0123456789")
        yield server


@pytest.fixture(scope="session")
def tiny_gguf(tmp_path_factory):
    """A real chat model that is just large enough to write sentences."""
    from gguf import GGMLQuantizationType

    from benchmarks.convert_to_gguf import convert

    file = tmp_path_factory.mktemp("gguf") / "tiny-Q8_0.gguf"
    convert("HuggingFaceTB/SmolLM2-135M-Instruct", file, GGMLQuantizationType.Q8_0)
    return file


@pytest.fixture
def encoders(configure):
    with Encoders() as server:
        configure(EMBEDDING_BASE_URL=f"{server.url}/v1", EMBEDDING_MODEL="stand-in", RAG_RERANK_MODEL="none")
        yield server


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)


@pytest.fixture
def docs(tmp_path):
    """A folder of documents, with a `write` that takes text or bytes."""

    class Folder(type(tmp_path)):
        def write(self, name, content):
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content.encode() if isinstance(content, str) else content)

    (folder := Folder(tmp_path / "docs")).mkdir()
    return folder


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the program in this process, with shared objects as fresh as a new process has them."""
    import io

    import main

    def run(*arguments, typed=""):
        forget_shared_objects()
        capsys.readouterr()
        data = typed if isinstance(typed, bytes) else typed.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        monkeypatch.setattr(sys, "argv", ["playground", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main.main()
        return subprocess.CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def spawn():
    """Start a script of the project as a real process. Any that is left over is killed."""
    started = []

    def start(script, *arguments, **env):
        command = [sys.executable, ROOT / script, *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen(command, env=os.environ | env, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
