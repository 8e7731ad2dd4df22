"""Translates MCP requests to actions."""
