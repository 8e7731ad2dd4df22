"""Maps each platform's roles to one set. An unlisted role is a "group"."""

from typing import Literal

type Role = Literal[
    "button", "toggle", "checkbox", "radio", "switch", "link", "tab", "slider", "field", "combo", "menu", "menuitem",
    "checkitem", "item", "cell", "label", "image", "canvas", "viewport", "sheet", "group", "ignored",
]  # fmt: skip
"""A "viewport" clips its descendants. A "canvas" is parsed by vision. A "cell" belongs to a "sheet", and is named by
its address; an entry of any other table, list or tree is an "item". An "ignored" node is not read."""


def _invert_table[Key](table: dict[Role, tuple[Key, ...]]) -> dict[Key, Role]:
    return {key: role for role, keys in table.items() for key in keys}


ATSPI_PASSWORD_ROLE = 40
ATSPI_MENU_BAR_ROLE = 34
ATSPI_SPIN_BUTTON_ROLE = 52
ATSPI_TABLE_ROLE = 55
ATSPI_ROLES = _invert_table(
    {  # AtspiRole
        "button": (10, 43, 47, 57, 58, 129),  # column and row headers, push button, push button menu
        "toggle": (62,),
        "checkbox": (7,),
        "radio": (44,),
        "switch": (130,),
        "link": (88,),
        "tab": (37,),
        "slider": (15, 51),  # dial, slider
        "field": (12, 40, 52, 61, 73, 77, 79),  # date editor, password, spin button, text, paragraph, editbar, entry
        "combo": (11,),
        "menu": (33, 41),  # menu, popup menu
        "menuitem": (35,),
        "checkitem": (8, 45),  # check and radio menu items
        "item": (13, 32, 56, 91),  # desktop icon, list item, table cell, tree item
        "label": (1, 29, 54, 81, 83, 116),  # accelerator label, label, status bar, caption, heading, static
        "image": (26, 27),  # icon, image
        "canvas": (5, 6, 18, 60, 107),  # calendar, canvas, drawing area, terminal, video
        "viewport": (30, 31, 49, 55, 65, 66, 68, 82, 94, 95, 98),  # panes, lists, tables, trees, documents
        "ignored": (4, 48, 50, 59, 74),  # arrow, scroll bar, separator, tear-off item, ruler
    }
)

UIA_DOCUMENT_TYPE = 50030
UIA_ROLES = _invert_table(
    {  # control type identifiers
        "button": (50000, 50031, 50035),  # button, split button, header item
        "checkbox": (50002,),
        "radio": (50013,),
        "link": (50005,),
        "tab": (50019,),
        "slider": (50015,),
        "field": (50004,),
        "combo": (50003,),
        "menu": (50009,),
        "menuitem": (50011,),
        "item": (50007, 50024, 50029),  # list item, tree item, data item
        "label": (50020,),
        "image": (50006,),
        "viewport": (50008, 50023, 50028, UIA_DOCUMENT_TYPE, 50036),  # list, tree, data grid, document, table
        "ignored": (50014, 50027, 50038),  # scroll bar, thumb, separator
    }
)

AX_ROLES = _invert_table(
    {  # roles and subroles
        "button": ("AXButton", "AXMenuButton", "AXColorWell"),
        "toggle": ("AXToggle", "AXDisclosureTriangle"),
        "checkbox": ("AXCheckBox",),
        "radio": ("AXRadioButton",),
        "switch": ("AXSwitch",),
        "link": ("AXLink",),
        "tab": ("AXTabButton",),
        "slider": ("AXSlider",),
        "field": ("AXTextField", "AXTextArea", "AXComboBox"),
        "combo": ("AXPopUpButton",),
        "menu": ("AXMenu",),
        "menuitem": ("AXMenuItem", "AXMenuBarItem"),
        "item": ("AXRow",),
        "label": ("AXStaticText",),
        "image": ("AXImage",),
        "viewport": ("AXScrollArea", "AXList", "AXTable", "AXOutline"),
        "ignored": ("AXScrollBar", "AXSplitter", "AXColumn", "AXGrowArea", "AXRuler"),
    }
)
