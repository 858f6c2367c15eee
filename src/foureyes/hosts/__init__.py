"""The ways in from an editing agent: the MCP server, the stop gate and their installers."""
