from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("fastapi_offline") else ["test_*.py"]  # they need the web extra


@pytest.fixture(autouse=True)
def no_mcp_server(configure, tmp_path, home):
    (tmp_path / "mcp.json").write_text('{"mcpServers": {}}')
    configure(MCP_CONFIG=tmp_path / "mcp.json")


@pytest.fixture
def api(model, encoders):
    from tests.support.server import serving

    with serving() as client:
        yield client
