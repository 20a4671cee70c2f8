"""`doctor`: checks each part in turn, and says how to fix the ones that fail."""

import asyncio
import difflib
import re
import tempfile
from collections.abc import Callable, Coroutine
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from database.db_connection import get_db_connection
from database.vector_store import VectorStore
from llm.backends.selection import usual_key
from llm.llm_client import LLMClient
from llm.messages import tool_result, user
from llm.tokens import has_vocabulary, vocabulary_path
from memory.memory_store import get_memory_store
from rag.rag_store import get_rag_store
from runtime import secrets
from runtime.context import RunContext
from runtime.errors import PlaygroundError
from runtime.events import Event, WireRequest
from runtime.i18n import t
from runtime.network import public_form
from runtime.settings import Settings, get_settings, origins
from runtime.sources import environment
from runtime.sources.providers import EMBEDDED_CONTEXT_TOKENS, PRESETS
from runtime.terminal import screen
from tools.builtin.calculator.tool import CALCULATOR
from tools.builtin.mcp.config import configured_servers
from tools.builtin.mcp.connection import Connection, Unavailable
from tools.tool_manager import ToolManager

CHECK_SECONDS = 180
Status = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    detail: str


Report = Callable[[Status, str], None]


def run_doctor(*, as_json: bool = False) -> int:
    checks: list[tuple[str, str, Callable[[Report], Coroutine[None, None, None]]]] = [
        ("settings", t("Settings"), _settings),
        ("model", t("Model"), _model),
        ("stores", t("Stores"), _stores),
        ("mcp", "MCP", _mcp),
        ("sandbox", t("Sandbox"), _sandbox),
    ]
    labels = {"ok": t("ok"), "warning": t("warning"), "failed": t("failed")}
    findings: list[Finding] = []
    code = 0
    for name, title, check in checks:

        def report(status: Status, detail: str, name: str = name, title: str = title) -> None:
            findings.append(Finding(name, status, detail))
            if not as_json:
                screen.show_result(f"[{labels[status]}] {title}: {detail}")

        try:
            asyncio.run(check(report))
        except PlaygroundError as error:
            report("failed", str(error))
            code = max(code, error.exit_code)
            if name == "settings":
                break  # everything else needs them
        except OSError as error:
            report("failed", screen.file_problem(error))
    if as_json:
        screen.show_json([asdict(finding) for finding in findings])
    return code or int(any(finding.status == "failed" for finding in findings))


async def _settings(report: Report) -> None:
    layers = environment.layers()
    for layer in layers[1:]:
        if Path(f"{layer.source}.txt").exists():
            report("warning", t("{path}.txt is not read. Remove the .txt that Notepad added.", path=layer.source))
    get_settings()
    chosen, known = origins(layers), [name.upper() for name in Settings.model_fields]
    for name, layer in chosen.items():
        value = layer.values[name]
        if secrets.names_a_secret(name) or name == "LLM_EXTRA_BODY":
            value = secrets.MASK
        shown = public_form(value) if value.startswith("http") else value
        report("ok", t("{name}={value} (from {source})", name=name, value=shown, source=layer.source))
    report("ok", t("Every other setting has its default."))
    for layer in layers:
        for name in layer.values:
            values = {"name": name, "source": layer.source}
            if name in known and name not in chosen:
                report("warning", t("{name} in {source} was set for another endpoint, and is not used.", **values))
            elif layer is not layers[0] and name not in known:
                for meant in difflib.get_close_matches(name, known, 1, 0.8):
                    report("warning", t("{name} in {source} is no setting. Is {meant} meant?", **values, meant=meant))


async def _model(report: Report) -> None:
    settings = get_settings()
    llm = LLMClient(
        settings.model_copy(update={"llm_timeout": min(settings.llm_timeout, CHECK_SECONDS), "llm_throttle_wait": 0})
    )
    if not has_vocabulary(vocabulary_path(settings)):
        report("ok", t("Tokens are estimated. `playground setup` fetches tiktoken's vocabulary for exact counts."))
    if llm.provider.name == "local" and not _embedded_is_ready(report, llm):
        return
    await _tool_round_trip(report, llm)
    if llm.provider.name == "ollama" and (tokens := await llm.context_tokens(RunContext()) or 0):
        size = t("The context has {tokens} tokens. In Ollama, OLLAMA_CONTEXT_LENGTH sets that.", tokens=tokens)
        report("ok" if tokens >= EMBEDDED_CONTEXT_TOKENS else "warning", size)


async def _tool_round_trip(report: Report, llm: LLMClient) -> None:
    """The model must call a tool, and then answer from its result."""
    sent: list[WireRequest] = []

    def listen(event: Event) -> None:
        sent.extend([event] if isinstance(event, WireRequest) else [])

    ctx = RunContext(listeners=(listen, screen.NoticesOnce()))
    manager, messages = ToolManager([CALCULATOR]), [user("Use the calculator to work out 4817 * 2953.")]
    tools = await manager.offer(ctx)
    first = await llm.complete(ctx, messages, tools)
    where = public_form(llm.provider.base_url) if llm.provider.base_url else t("this computer")
    model = sent[-1].options["model"]
    report("ok", t("{model} answers at {where} ({provider}).", model=model, where=where, provider=llm.provider.name))
    if not first.tool_calls:
        report("warning", t("It did not call the tool it was asked to. Try LLM_TOOL_MODE=prompted, or another model."))
        return
    results = await manager.run_all(ctx, first.tool_calls, tools)
    observed = [tool_result(call.id, done.result) for call, done in zip(first.tool_calls, results, strict=True)]
    second = await llm.complete(ctx, [*messages, first.message, *observed], tools)
    if second.tool_calls or str(4817 * 2953) not in re.sub(r"\D", "", second.text):
        report(
            "warning",
            t(
                "It called the tool, but did not answer from the result. The server may be leaving tool calls out of "
                "the history. Try LLM_TOOL_MODE=prompted, or another model."
            ),
        )
    else:
        report("ok", t("Native tool calling works.") if sent[-1].tools else t("Tool calling works through the prompt."))


def _embedded_is_ready(report: Report, llm: LLMClient) -> bool:
    from llm.backends.embedded.loaded_model import require_runtime

    settings = llm.settings
    unused = [preset.key_variable for preset in PRESETS.values() if usual_key(preset, settings)]
    for name in [*unused, *["LLM_API_KEY"] * bool(settings.llm_api_key)]:
        report("warning", t("{name} is set, but the embedded model is in use. `playground setup` switches.", name=name))
    require_runtime()
    if not (ready := llm.backend.is_on_this_computer(llm.model_for("llm"))):
        report("warning", t("The embedded model is not downloaded yet. `playground setup` or the first task does it."))
    return ready


async def _stores(report: Report) -> None:
    db = get_db_connection()
    with db.read() as connection:
        verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    if verdict != "ok":
        raise PlaygroundError(t("{path} is damaged ({reason}). Move it away.", path=db.path, reason=verdict))
    tempfile.TemporaryFile(dir=db.path.parent).close()
    report("ok", t("{path} is sound, and its folder can be written to.", path=db.path))
    _collections(report, get_rag_store())
    _collections(report, get_memory_store())


def _collections(report: Report, store: VectorStore) -> None:
    """Checking a vector index also mends it."""
    for name in store.names():
        if collection := store.collection(name):
            store.check_embedder(collection)
            store.vectors.update(store.kind, name, verify=True)
            report(
                "ok", t("{name} has {count} entries, and a sound vector index.", name=name, count=collection.entries)
            )


async def _mcp(report: Report) -> None:
    settings = get_settings()
    for server in configured_servers(settings):
        try:
            tools = await Connection(server, settings.mcp_connect_timeout).tools()
        except Unavailable as error:
            report(
                "failed",
                t(
                    "{server} is unavailable ({reason}). Start it, or correct MCP_SERVER_URL or MCP_CONFIG.",
                    server=server.name,
                    reason=error,
                ),
            )
        else:
            report("ok", f"{server.name}: {', '.join(tool['name'] for tool in tools)}")


async def _sandbox(report: Report) -> None:
    from tools.builtin.sandbox.common import Limits
    from tools.builtin.sandbox.selection import ready_sandbox

    settings = get_settings()
    outcome = await (await ready_sandbox(settings)).run("print(6 * 7)", {}, Limits())
    report("failed", outcome.output) if outcome.failed else report("ok", t("{name} runs code.", name=settings.sandbox))
