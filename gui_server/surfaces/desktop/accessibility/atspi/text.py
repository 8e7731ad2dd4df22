"""Reads AT-SPI's Text interface: values, selections and the boxes of visible words."""

import asyncio
import re
from collections.abc import Sequence

from grounding import Box, Word
from gui_server.surfaces.desktop.accessibility.atspi.bus import AtspiBus, Reference, get_or_default
from gui_server.surfaces.desktop.accessibility.tree import MAX_TEXT_LENGTH, TextState

_MAX_WORD_COUNT = 800
_MAX_SHORT_LENGTH = 2000  # characters; the visible range of a longer text is searched for


async def read_value(bus: AtspiBus, reference: Reference) -> str:
    length = await bus.get_property(reference, "Text.CharacterCount")
    return str(
        await bus.call_method(reference, "Text.GetText", "ii", 0, min(length, MAX_TEXT_LENGTH)) if length else ""
    )


async def read_field_value(bus: AtspiBus, reference: Reference) -> str:
    """Chromium may keep the previous text of a number field, but not its "valuetext" attribute."""
    value, attributes = await asyncio.gather(read_value(bus, reference), read_attributes(bus, reference))
    return attributes.get("valuetext", value) if attributes.get("text-input-type") == "number" else value


async def read_attributes(bus: AtspiBus, reference: Reference) -> dict[str, str]:
    return await get_or_default(bus.call_method(reference, "Accessible.GetAttributes"), {})


async def read_text_state(bus: AtspiBus, reference: Reference) -> TextState:
    value = await read_field_value(bus, reference)
    if not await get_or_default(bus.call_method(reference, "Text.GetNSelections"), 0):
        return TextState(value)
    start, end = sorted(await bus.call_method(reference, "Text.GetSelection", "i", 0))
    return TextState(value, await bus.call_method(reference, "Text.GetText", "ii", start, end))


async def select_all_text(bus: AtspiBus, reference: Reference) -> bool:
    length = await bus.get_property(reference, "Text.CharacterCount")
    if await bus.call_method(reference, "Text.GetNSelections"):
        await bus.call_method(reference, "Text.SetSelection", "iii", 0, 0, length)
    elif length:
        await bus.call_method(reference, "Text.AddSelection", "ii", 0, length)
    state = await read_text_state(bus, reference)
    return state.selected_text == state.value


async def read_words(
    bus: AtspiBus, reference: Reference, text: str, box: Box, previous: Sequence[Word] | None
) -> Sequence[Word] | None:
    """Returns the words inside `box`, or None if there are too many or their boxes are unknown.

    `previous` is the last result for the same `text`. It is returned if its first and last word have not moved.
    """
    if len(text) >= MAX_TEXT_LENGTH or not text.strip():
        return None if text.strip() else ()
    matches = list(re.finditer(r"\S+", text))
    is_utf16 = await bus.get_property(reference, "Text.CharacterCount") > len(text)  # as in Qt

    async def read_character_box(offset: int) -> Box:
        arguments = offset, bus.get_coordinate_type(reference)
        x, y, width, height = await bus.call_method(reference, "Text.GetCharacterExtents", "iu", *arguments)
        return Box(x, y, x + width, y + height)

    async def read_word(index: int) -> Word:
        span = matches[index].span()
        start, end = (len(text[:offset].encode("utf-16-le")) // 2 for offset in span) if is_utf16 else span
        # Qt's GetRangeExtents includes the character after the range, which may be on the next line.
        a, b = await asyncio.gather(read_character_box(start), read_character_box(end - 1))
        is_wrapped = not a.y1 <= b.center.y < a.y2
        return Word(matches[index][0], a if is_wrapped else Box(min(a.x1, b.x1), a.y1, max(a.x2, b.x2), a.y2))

    async def find_first_below(y: int) -> int:
        low, high = 0, len(matches)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if (await read_word(middle)).box.center.y >= y else (middle + 1, high)
        return low

    # Qt's plain text editor reports every paragraph at the height of the first.
    if (newline := text.find("\n", matches[0].end(), matches[-1].start())) >= 0:
        index = next(index for index, match in enumerate(matches) if match.start() > newline)
        above, below = await asyncio.gather(read_word(0), read_word(index))
        if below.box.y1 <= above.box.y1:
            return None
    first, last = 0, len(matches)
    if len(text) > _MAX_SHORT_LENGTH:
        first, last = await asyncio.gather(find_first_below(box.y1), find_first_below(box.y2))
    if not 0 < last - first <= _MAX_WORD_COUNT:
        return None
    if previous and previous[0] == await read_word(first) and previous[-1] == await read_word(last - 1):
        return previous
    words = await asyncio.gather(*map(read_word, range(first, last)))
    return words if any(box.contains_point(word.box.center) and word.box.area for word in words) else None
