"""An MCP server of lookups whose answers cannot be guessed, so that each step needs the one before."""

import hashlib

from mcp.server import MCPServer

CHAIN = (("customer", "order"), ("order", "parcel"), ("parcel", "van"), ("van", "driver"))


def compute_id(kind: str, key: str) -> str:
    return f"{kind[0].upper()}{int(hashlib.sha256(key.encode()).hexdigest(), 16) % 9000 + 1000}"


def _create_tool(output_kind: str):
    def find_id(id: str) -> str:
        return compute_id(output_kind, id)

    return find_id


if __name__ == "__main__":
    server = MCPServer("world")
    for input_kind, output_kind in CHAIN:
        server.add_tool(
            _create_tool(output_kind),
            f"{output_kind}_of_{input_kind}",
            description=f"The id of the {output_kind} of a {input_kind}, by its id.",
        )
    server.run()
