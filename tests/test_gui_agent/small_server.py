"""An MCP server for the host's tests. It lists one tool per page, and logs each call to the file in argv[1]."""

import asyncio
import base64
import io
import os
import sys
from pathlib import Path

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from PIL import Image

READ_ONLY_TOOLS = ("click", "draw", "essay", "a.b c")
TOOL_NAMES = (*READ_ONLY_TOOLS, "erase", "copy_files", "die")


def append_log(line):
    with Path(sys.argv[1]).open("a") as file:
        print(line, file=file)


async def list_tools(context, params):
    page = int((params and params.cursor) or 0)
    schema = {"type": "object", "anyOf": [{"properties": {"n": {"type": "integer"}}}]}
    annotations = types.ToolAnnotations(read_only_hint=TOOL_NAMES[page] in READ_ONLY_TOOLS)
    tool = types.Tool(name=TOOL_NAMES[page], input_schema=schema, annotations=annotations)
    return types.ListToolsResult(tools=[tool], next_cursor=str(page + 1) if page + 1 < len(TOOL_NAMES) else None)


async def call_tool(context, params):
    n = (params.arguments or {}).get("n", 0)
    append_log(params.name)
    content = [types.TextContent(text=f"{params.name} {n} was done" + " and so on" * 2000 * (params.name == "essay"))]
    if params.name == "die":
        os._exit(1)
    if params.name == "draw":
        Image.new("RGB", (3000 if n == 7 else 64, 64), (n, 0, 0)).save(file := io.BytesIO(), "BMP" if n == 8 else "PNG")
        content.append(types.ImageContent(data=base64.b64encode(file.getvalue()).decode(), mime_type="image/png"))
    if params.name == "copy_files":
        await context.session.report_progress(3, 8, "copying ledger.csv")
        try:
            while "finish" not in Path(sys.argv[1]).read_text():
                await asyncio.sleep(0.02)
        except asyncio.CancelledError:
            append_log("cancelled")
            raise
    return types.CallToolResult(content=content)


async def run_server():
    server = Server("small", on_list_tools=list_tools, on_call_tool=call_tool)
    append_log(f"pid {os.getpid()}")
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


asyncio.run(run_server())
