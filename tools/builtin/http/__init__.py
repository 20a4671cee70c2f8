"""The `http_request` tool, in `tool.py`.

`host_guard.py` decides which addresses it may reach, and `fetch.py` makes the request.
"""
