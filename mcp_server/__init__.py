"""The MCP server that comes with the playground."""
