"""The `query_sql` tool, in `tool.py`.

`query.py` runs one read-only query, in a process that can be killed.
"""
