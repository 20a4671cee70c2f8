"""`serve`."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option, Typer

from console.commands.options import Approve, Plugins, Tools, names
from runtime.errors import UsageError
from runtime.i18n import t

app = Typer()

_WEB_EXTRA = ("fastapi", "fastapi_offline", "linebot", "python_multipart", "sse_starlette", "uvicorn")


@app.command()
def serve(
    host: Annotated[str, Option("--host", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option("--port", min=0, max=65535, help="The port; 0 picks a free one.")] = 8090,
    tools: Tools = None,
    approve: Approve = None,
    plugins: Plugins = None,
) -> None:
    """Serve the agents: a web page, a REST API and LINE."""
    if not all(map(find_spec, _WEB_EXTRA)):
        raise UsageError(
            t(
                "The server needs the web extra. In a clone, run {in_clone}. Otherwise install again, as {package}.",
                in_clone='`uv run --extra web playground serve` / `pip install ".[web]"`',
                package='"agent-playground[web] @ FILE_OR_GIT_URL"',
            )
        )
    from console.configuration.first_start import offer_setup
    from console.running import finish_memories
    from web import server

    offer_setup()
    try:
        server.serve(host, port, names(tools))
    finally:
        finish_memories()
