import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding import Box, Point
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout


@pytest.mark.parametrize(
    ("bounds", "size", "pixel", "pointer"),
    [
        ((-1920, -200, 2560, 1440), (4480, 1640), (10, 10), (-1910, -190)),  # a monitor left of the main one
        ((0, 0, 1512, 982), (3024, 1964), (3023, 100), (1511, 50)),  # Retina
        ((0, 0, 2880, 1620), (2880, 1620), (2000, 900), (2000, 900)),  # Windows at 150%, in a DPI-aware process
    ],
)
def test_pixels_map_to_pointer_coordinates(bounds, size, pixel, pointer):
    assert MonitorLayout(Box(*bounds), size, (Box(*bounds),)).map_to_system(Point(*pixel)) == pointer


@given(
    st.integers(-4000, 4000),
    st.integers(-2000, 2000),
    st.sampled_from([1, 2]),
    st.integers(0, 1919),
    st.integers(0, 1079),
)
def test_pointer_round_trips_through_pixel(left, top, density, x, y):
    bounds = Box(0, 0, 1920, 1080).apply_offset(left, top)
    layout, pointer = MonitorLayout(bounds, (1920 * density, 1080 * density), (bounds,)), Point(left + x, top + y)
    assert layout.map_to_system(layout.map_to_pixel(pointer)) == pointer
    assert layout.is_corner(pointer) == (x in (0, 1919) and y in (0, 1079))


def test_shared_monitor_edge_is_not_a_corner():
    monitors = (Box(0, 0, 1920, 1080), Box(-1280, 0, 0, 720))
    layout = MonitorLayout(Box(-1280, 0, 1920, 1080), (3200, 1080), monitors)
    assert [layout.is_corner(Point(*at)) for at in ((0, 0), (-1280, 0), (0, 1079), (-1280, 719))] == [
        False,
        True,
        True,
        True,
    ]
