"""An MCP server of the 2025 protocol, written by hand. It announces new tools without being asked to."""

import json
import os
import sys

RESULTS = {
    "summary": {"content": [{"type": "text", "text": "Two rows."}], "structuredContent": {"rows": [1, 2]}},
    "fails": {"content": [], "structuredContent": {"code": "NO_ROOM"}, "isError": True},
    "environment": {"content": [{"type": "text", "text": " ".join(os.environ)}]},
    "unlock": {"content": []},
}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "old", "version": "1"}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


for request in map(json.loads, sys.stdin):
    if request["method"] == "initialize":
        send(id=request["id"], result=HELLO)
    elif request["method"] == "tools/list":
        send(
            id=request["id"], result={"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in RESULTS]}
        )
    elif request["method"] == "tools/call":
        if request["params"]["name"] == "unlock":
            RESULTS["unlocked"] = {"content": [{"type": "text", "text": "open"}]}
            send(method="notifications/tools/list_changed")
        send(id=request["id"], result=RESULTS[request["params"]["name"]])
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
