"""Reaching MCP servers: reading their configuration, and keeping a connection to each.

`mcp_tool.py`, one folder up, turns what they offer into tools.
"""
