import pytest
from hypothesis import given
from hypothesis import strategies as st

from gui_protocol.errors import ActionError
from gui_server.surfaces.keys import MODIFIERS, load_key_codes, parse_keys


@pytest.mark.parametrize(
    ("keys", "chords"),
    [
        ("Enter Return ESC", [((), "enter"), ((), "enter"), ((), "escape")]),
        ("Ctrl + S", [(("ctrl",), "s")]),
        ("cmd+s", [(("ctrl",), "s")]),
        ("ctrl++", [(("ctrl",), "+")]),
        ("ctrl+- ctrl-c", [(("ctrl",), "-"), (("ctrl",), "c")]),
        ("Page_Down page up", [((), "pagedown"), ((), "pageup")]),
        ("7 + A", [((), "7"), ((), "+"), ((), "A")]),
        ("shift", [((), "shift")]),
        ("Super_L+KP_Add U20AC Ccedilla XF86AudioMute", [(("meta",), "+"), ((), "€"), ((), "Ç"), ((), "mute")]),
    ],
)
def test_key_spellings_are_parsed(keys, chords):
    assert parse_keys(keys) == chords


@pytest.mark.parametrize("keys", ["", "ctrl+", "hello", "a+b", "\x00", "a " * 201, "UD800"])
def test_invalid_keys_are_rejected(keys):
    with pytest.raises(ActionError):
        parse_keys(keys)


KEYS = st.sampled_from([*(name for name in load_key_codes() if name not in MODIFIERS), *"az09/,é"])


@given(st.lists(st.tuples(st.lists(st.sampled_from(MODIFIERS), unique=True).map(tuple), KEYS), min_size=1, max_size=5))
def test_chords_round_trip(chords):
    assert parse_keys(" ".join("+".join([*modifiers, key]) for modifiers, key in chords)) == chords
