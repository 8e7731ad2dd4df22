"""A scripted policy for each task. It receives the task's instruction and the tools, but never the DOM or a reward."""

import json
import re
from collections.abc import Awaitable, Callable

from mcp import Client
from pydantic import TypeAdapter

from grounding import Element
from gui_protocol.results import RESULT_META_KEY

_ELEMENTS_ADAPTER = TypeAdapter(list[Element])
_BANNER_HEIGHT = 50  # pixel rows in which every task displays its instruction
ORDINALS = ("1st", "2nd", "3rd", "4th", "5th")


class PolicyError(Exception):
    pass


class ToolClient:
    def __init__(self, mcp_client: Client) -> None:
        self._mcp_client = mcp_client
        self.log: list[str] = []

    async def call_tool(self, tool: str, **arguments: object) -> dict:
        """Returns the CallResult as JSON values."""
        response = await self._mcp_client.call_tool(tool, arguments, meta={RESULT_META_KEY: True})
        self.log.append(f"> {tool} {json.dumps(arguments)}\n{response.content[0].text}")
        if response.is_error:
            raise PolicyError
        return response.meta[RESULT_META_KEY]

    async def list_elements(self, *kinds: str) -> list[Element]:
        result = await self.call_tool("screenshot", image="none")
        return [e for e in _parse_task_elements(result["screen"]["elements"]) if not kinds or e.kind in kinds]

    async def click_text(self, text: str) -> None:
        """Clicks the element whose text equals `text`, or else the server's best match."""
        exact = [e for e in await self.list_elements() if e.text == text]
        exact.sort(key=lambda e: (e.kind == "text", e.kind != "button"))
        await self.call_tool("click", id=(exact or await self.find_elements(f'"{text}"'))[0].id)

    async def find_elements(self, phrase: str) -> list[Element]:
        result = await self.call_tool("find", target=phrase)
        return _parse_task_elements([candidate["element"] for candidate in result["steps"][0]["output"]["candidates"]])

    async def fill_fields(self, *texts: str) -> None:
        """Types `texts` into the fields, in reading order."""
        fields = await self.list_elements("field")
        if len(fields) < len(texts):
            raise PolicyError
        for field, text in zip(fields, texts, strict=False):
            await self.call_tool("type", id=field.id, text=text)


def _parse_task_elements(values: list[dict]) -> list[Element]:
    return [e for e in _ELEMENTS_ADAPTER.validate_python(values) if e.point[1] > _BANNER_HEIGHT]


POLICIES: dict[str, Callable[[ToolClient, str], Awaitable[None]]] = {}


def register_policy(*tasks: str) -> Callable:
    return lambda script: POLICIES.update(dict.fromkeys(tasks, script))


def extract_quoted(instruction: str) -> list[str]:
    return re.findall(r'"([^"]*)"', instruction)


@register_policy("click-test")
async def solve_click_test(client: ToolClient, instruction: str) -> None:
    await client.call_tool("click", id=(await client.list_elements("button"))[0].id)


@register_policy("click-test-2", "click-button-sequence")
async def solve_click_test_2(client: ToolClient, instruction: str) -> None:
    for name in re.findall("ONE|TWO", instruction):
        await client.click_text(name)


@register_policy("click-button", "click-link")
async def solve_click_button(client: ToolClient, instruction: str) -> None:
    await client.click_text(extract_quoted(instruction)[0])


@register_policy("click-dialog", "click-dialog-2")
async def solve_click_dialog(client: ToolClient, instruction: str) -> None:
    name = extract_quoted(instruction)[0]
    await (
        client.call_tool("click", id=(await client.find_elements("close icon"))[0].id)
        if name == "x"
        else client.click_text(name)
    )


@register_policy("click-option", "click-checkboxes")
async def solve_click_option(client: ToolClient, instruction: str) -> None:
    for name in re.match("Select (.*) and click", instruction)[1].split(", "):
        if name != "nothing":
            await client.click_text(name)
    await client.click_text("Submit")


@register_policy("click-tab")
async def solve_click_tab(client: ToolClient, instruction: str) -> None:
    await client.click_text(re.search(r"Tab #\d", instruction)[0])


@register_policy("click-tab-2")
async def solve_click_tab_2(client: ToolClient, instruction: str) -> None:
    expected = extract_quoted(instruction)[0]
    for tab in (2, 3):
        if any(e.text == expected for e in await client.list_elements()):
            break
        await client.click_text(f"Tab #{tab}")
    await client.click_text(expected)


@register_policy("click-collapsible")
async def solve_click_collapsible(client: ToolClient, instruction: str) -> None:
    await client.call_tool("click", id=next(e.id for e in await client.list_elements() if "Section" in e.text))
    await client.click_text("Submit")


@register_policy("choose-list")
async def solve_choose_list(client: ToolClient, instruction: str) -> None:
    await client.call_tool(
        "type",
        id=(await client.list_elements("select"))[0].id,
        text=re.match("Select (.*) from the list", instruction)[1],
    )
    await client.click_text("Submit")


@register_policy("click-scroll-list")
async def solve_click_scroll_list(client: ToolClient, instruction: str) -> None:
    expected = re.match("Select (.*) from the scroll", instruction)[1].split(", ")
    for _ in range(4):
        for element in await client.list_elements():
            if element.text in expected:
                expected.remove(element.text)
                await client.call_tool("click", id=element.id, modifiers="ctrl")
        if not expected:
            break
        await client.call_tool("scroll", amount=1, x=40, y=90)
    await client.click_text("Submit")


@register_policy("enter-text", "enter-text-dynamic", "enter-text-2")
async def solve_enter_text(client: ToolClient, instruction: str) -> None:
    text = extract_quoted(instruction)[0]
    await client.fill_fields(
        text.upper() if "upper case" in instruction else text.lower() if "lower case" in instruction else text
    )
    await client.click_text("Submit")


@register_policy("enter-password")
async def solve_enter_password(client: ToolClient, instruction: str) -> None:
    await client.call_tool("type", target="Password", text=extract_quoted(instruction)[0])
    await client.call_tool("type", target="Verify password", text=extract_quoted(instruction)[0])
    await client.click_text("Submit")


@register_policy("login-user")
async def solve_login_user(client: ToolClient, instruction: str) -> None:
    for label, text in zip(("Username", "Password"), extract_quoted(instruction), strict=True):
        await client.call_tool("type", target=label, text=text)
    await client.click_text("Login")


@register_policy("focus-text", "focus-text-2")
async def solve_focus_text(client: ToolClient, instruction: str) -> None:
    index = next((n for n, word in enumerate(ORDINALS) if word in instruction), 0)
    await client.call_tool("click", id=(await client.list_elements("field"))[index].id)


@register_policy("read-table")
async def solve_read_table(client: ToolClient, instruction: str) -> None:
    cells = await client.list_elements()
    key = next(e for e in cells if e.text == re.match("Enter the value of (.*) into", instruction)[1])
    await client.fill_fields(
        " ".join(e.text for e in cells if abs(e.point[1] - key.point[1]) < 9 and e.point[0] > key.point[0])
    )
    await client.click_text("Submit")


@register_policy("simple-arithmetic")
async def solve_simple_arithmetic(client: ToolClient, instruction: str) -> None:
    a, sign, b = re.search(r"(\d+) *([-+x×]) *(\d+)", " ".join(e.text for e in await client.list_elements())).groups()
    await client.fill_fields(str({"+": int(a) + int(b), "-": int(a) - int(b)}.get(sign, int(a) * int(b))))
    await client.click_text("Submit")


@register_policy("use-autocomplete")
async def solve_use_autocomplete(client: ToolClient, instruction: str) -> None:
    start, end = [*extract_quoted(instruction), ""][:2]
    await client.fill_fields(start)
    await client.call_tool("wait", timeout=0.5)
    suggestions = [
        e
        for e in await client.list_elements()
        if e.text.startswith(start) and e.text.endswith(end) and e.kind != "field"
    ]
    await client.call_tool("click", id=suggestions[0].id)
    await client.click_text("Submit")


async def _list_rows(client: ToolClient) -> list[Element]:
    return [e for e in await client.list_elements() if e.kind != "icon" and e.text not in ("", "Submit")]


async def _drag_row(client: ToolClient, rows: list[Element], start: int, end: int) -> None:
    await client.call_tool(
        "drag", id=rows[start].id, to_x=rows[end].point[0], to_y=rows[end].point[1] + (4 if end > start else -4)
    )


@register_policy("drag-items")
async def solve_drag_items(client: ToolClient, instruction: str) -> None:
    name, direction = re.match(r"Drag (.*?) ((?:to the|up by|down by) .*)", instruction).groups()
    rows = await _list_rows(client)
    start = [e.text for e in rows].index(name)
    ends = {"top": 0, "bottom": len(rows) - 1, "up": start - 1, "down": start + 1} | {
        w: n for n, w in enumerate(ORDINALS)
    }
    await _drag_row(client, rows, start, next(end for word, end in ends.items() if word in direction))


@register_policy("drag-sort-numbers")
async def solve_drag_sort_numbers(client: ToolClient, instruction: str) -> None:
    for index in range(3):
        rows = await _list_rows(client)
        min_index = min(range(index, len(rows)), key=lambda n: int(re.search(r"-?\d+", rows[n].text)[0]))
        if min_index != index:
            await _drag_row(client, rows, min_index, index)
    await client.click_text("Submit")


@register_policy("scroll-text-2")
async def solve_scroll_text_2(client: ToolClient, instruction: str) -> None:
    await client.call_tool("scroll", direction="up" if "top" in instruction else "down", amount=20, x=60, y=90)
    await client.click_text("Submit")
