import ctypes

from gui_server.surfaces.desktop.windows.driver import Input, build_text_inputs


def test_send_input_structures_hold_utf16_units():
    assert ctypes.sizeof(Input) == 40
    events = [(i.event.key.code, i.event.key.scan, i.event.key.flags) for i in build_text_inputs("é\n🙂")]
    assert events == [
        (0, 0xE9, 4),
        (0, 0xE9, 6),
        (13, 0, 0),
        (13, 0, 2),
        (0, 0xD83D, 4),
        (0, 0xDE42, 4),
        (0, 0xD83D, 6),
        (0, 0xDE42, 6),
    ]
