import shutil
from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("fastapi_offline") else ["test_*.py"]  # they need the web extra


@pytest.fixture(autouse=True)
def no_mcp_server(configure, tmp_path, home):
    (tmp_path / "mcp.json").write_text('{"mcpServers": {}}', encoding="utf-8")
    configure(MCP_CONFIG=tmp_path / "mcp.json")


@pytest.fixture
def api(model, encoders):
    from tests.support.server import serving

    with serving() as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        playwright.expect.set_options(timeout=20_000)
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens the page. It must raise no error, break no policy and call no other server."""
    contexts, wrong = [], []

    def open_page(api, address="", **options):
        contexts.append(context := browser.new_context(**options))
        page, own = context.new_page(), str(api.base_url)
        page.on("pageerror", wrong.append)
        page.on("console", lambda message: "Content Security" in message.text and wrong.append(message.text))
        page.on("request", lambda request: own in request.url or wrong.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else wrong.append(dialog))
        page.goto(f"{own}/{address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert wrong == []
