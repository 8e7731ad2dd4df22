"""clicksight api"""

from contextlib import suppress

import grounding
from clicksight.options import Device, Host, Port, Weights


def serve_omniparser_api(
    host: Host = "127.0.0.1", port: Port = 8000, device: Device = "auto", weights: Weights = None
) -> None:
    """Serve OmniParser's HTTP API. A --host other than loopback requires the bearer token."""
    import asyncio

    from gui_server.omniparser_api import serve_api

    with suppress(KeyboardInterrupt):
        asyncio.run(serve_api(grounding.load_backend(None, device, weights), host, port))
