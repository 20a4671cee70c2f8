"""The bundled MCP server, with Wikipedia, weather and web search.

It runs as a program of its own, and imports only `runtime`.
"""
