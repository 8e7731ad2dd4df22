"""Finds the closed shadow roots that hit_test.js cannot record: declarative ones, and those older than it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

_OBJECT_GROUP = "clicksight-shadow-roots"
_REGISTER_FUNCTION = "function () { window[Symbol.for('clicksight.closedRoots')].set(this.host, this); }"
_MAX_ROOTS = 1000


async def register_closed_roots(cdp: CDPSession) -> bool:
    """Makes the main frame's closed roots available to `getShadowRoot`. Returns whether there are any."""
    backend_ids = []
    with suppress(Error):  # the page navigated, or is nested too deeply for the protocol
        result = await cdp.send("Runtime.evaluate", {"expression": "document", "objectGroup": _OBJECT_GROUP})
        document = {"objectId": result["result"]["objectId"]}
        # Serializing the HTML is much faster than describing every node.
        html = await cdp.send("DOM.getOuterHTML", document | {"includeShadowDOM": True})
        if 'shadowrootmode="closed"' in html["outerHTML"]:
            tree = await cdp.send("DOM.describeNode", document | {"depth": -1, "pierce": True})
            backend_ids = list(_find_closed_roots(tree["node"]))[:_MAX_ROOTS]
        for backend_id in backend_ids:
            root = await cdp.send("DOM.resolveNode", {"backendNodeId": backend_id, "objectGroup": _OBJECT_GROUP})
            call = {"objectId": root["object"]["objectId"], "functionDeclaration": _REGISTER_FUNCTION}
            await cdp.send("Runtime.callFunctionOn", call)
        await cdp.send("Runtime.releaseObjectGroup", {"objectGroup": _OBJECT_GROUP})
    return bool(backend_ids)


def _find_closed_roots(document: dict[str, Any]) -> Iterator[int]:
    pending = [document]
    while pending:
        node = pending.pop()
        pending += node.get("children", []) + node.get("shadowRoots", [])
        if node.get("shadowRootType") == "closed":
            yield node["backendNodeId"]
