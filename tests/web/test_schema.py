"""schemathesis sends what the OpenAPI document allows, and what it does not. No reply may be a server error."""

import subprocess
import sys

import pytest

from tests.support.server import serving
from web import page
from web.app import create_app

pytest.importorskip("schemathesis")


@pytest.mark.slow
def test_no_request_gets_a_500(model, encoders):
    model.otherwise = "An answer."
    app = create_app()
    for part in page.PARTS:
        app.include_router(part.router, prefix="/page")  # listed, so that they are tried too
    with serving(app) as api:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.base_url}/openapi.json"]
        command += ["--checks", "not_a_server_error", "--max-examples", "20", "--seed", "1", "--request-timeout", "60"]
        command += ["--phases", "examples,coverage,fuzzing", "--generation-database", "none"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(model.requests) > 20
