"""clicksight serve"""

import gc
from pathlib import Path
from typing import Annotated

from typer import Context, Option

import grounding
from clicksight.options import (
    AllowOrigin,
    Backend,
    BlockOrigin,
    Device,
    Headless,
    Host,
    Observe,
    Port,
    Secrets,
    Sight,
    Viewport,
    Weights,
    parse_size,
)
from gui_server.settings import ServerSettings, SurfaceChoice, ToolSet, Transport


def serve_mcp(
    context: Context,
    surface: Annotated[SurfaceChoice, Option(help="What the tools act on.")] = "both",
    transport: Annotated[Transport, Option(help="http and sse need the bearer token.")] = "stdio",
    host: Host = "127.0.0.1",
    port: Port = 8765,
    headless: Headless = False,
    cdp: Annotated[
        str | None,
        Option(metavar="URL", envvar="CLICKSIGHT_CDP", help="Use a running browser; `auto` finds your own Chrome."),
    ] = None,
    profile: Annotated[
        Path | None, Option(file_okay=False, help="Keep the browser's logins in this directory.")
    ] = None,
    monitor: Annotated[int | None, Option(min=1, help="Use only this monitor.")] = None,
    virtual: Annotated[str | None, Option(metavar="COMMAND", help="Use a private desktop that runs this.")] = None,
    sight: Sight = "auto",
    observe: Observe = "changes",
    tools: Annotated[
        ToolSet,
        Option(help="minimal: for small models. computer: Claude's computer use. developer: adds console and network."),
    ] = "default",
    scale: Annotated[float, Option(min=1, max=3, help="The browser's device scale.")] = 1.0,
    viewport: Viewport = "1280x720",
    allow_scheme: Annotated[list[str] | None, Option(help="Let `open` use this scheme too, such as file.")] = None,
    files: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="The directory for uploads and downloads.")
    ] = None,
    clipboard: Annotated[bool, Option("--clipboard", help="Add a tool that reads and sets the clipboard.")] = False,
    secrets: Secrets = None,
    allow_origin: AllowOrigin = None,
    block_origin: BlockOrigin = None,
    device: Device = "auto",
    weights: Weights = None,
    backend: Backend = None,
) -> None:
    """Run the MCP server."""
    settings = ServerSettings(
        surface=surface,
        sight=sight,
        observe=observe,
        tools=tools,
        device=device,
        weights=weights,
        headless=headless,
        backend=backend,
        cdp=cdp,
        profile=profile and profile.expanduser().absolute(),
        monitor=monitor,
        virtual=virtual,
        scale=scale,
        viewport=parse_size(viewport),
        schemes=(*ServerSettings.schemes, *(scheme.lower().rstrip(":/") for scheme in allow_scheme or ())),
        allowed_origins=tuple(allow_origin or ()),
        blocked_origins=tuple(block_origin or ()),
        files=files,
        secrets=secrets and secrets.absolute(),
        clipboard=clipboard,
    )
    if backend:
        grounding.split_backend(backend)
    if virtual is not None:  # report missing programs at startup, not at the first call
        from gui_server.surfaces.desktop.virtual_display import VirtualDesktop

        VirtualDesktop(virtual, settings.viewport)
    if context.obj:  # a callback from the acting commands, which run their own server
        context.obj(settings)
        return
    # Importing the SDK creates hundreds of classes; garbage collection during it takes 20% of the startup time.
    gc.disable()
    from gui_server.mcp_server import transports

    gc.freeze()
    gc.enable()
    transports.run_server(settings, transport, host, port)
