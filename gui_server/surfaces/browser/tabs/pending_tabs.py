"""Tracks opening tabs. Chromium reports a tab immediately, and Playwright only after its first response."""

import asyncio
from collections.abc import Callable
from typing import Any

from playwright.async_api import CDPSession

_RESPONSE_TIMEOUT = 4.0  # seconds


class PendingTabs:
    def __init__(self, add_notice: Callable[[str], None]) -> None:
        self.target_ids: set[str] = set()
        self._add_notice = add_notice

    async def watch_targets(self, cdp: CDPSession) -> None:
        """Marks the tab of `cdp` as attached, and subscribes to tabs that open later."""
        current_target = (await cdp.send("Target.getTargetInfo"))["targetInfo"]
        self.target_ids.discard(current_target["targetId"])
        await cdp.send("Target.setDiscoverTargets", {"discover": True, "filter": [{"type": "page"}]})
        # Subscribe last, because setDiscoverTargets first reports every existing tab.
        cdp.on("Target.targetCreated", lambda event: self._add_target(event["targetInfo"], current_target))
        cdp.on("Target.targetDestroyed", lambda event: self.target_ids.discard(event["targetId"]))

    def _add_target(self, new_target: dict[str, Any], current_target: dict[str, Any]) -> None:
        # A subtype marks a prerendered page.
        if new_target.get("browserContextId") == current_target.get("browserContextId") and "subtype" not in new_target:
            self.target_ids.add(new_target["targetId"])
            asyncio.get_running_loop().call_later(_RESPONSE_TIMEOUT, self._expire_target, new_target["targetId"])

    def _expire_target(self, target_id: str) -> None:
        if target_id in self.target_ids:
            self.target_ids.remove(target_id)
            self._add_notice("A new tab is opening, but its site has not responded yet.")
