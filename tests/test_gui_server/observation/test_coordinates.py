from hypothesis import given
from hypothesis import strategies as st

from grounding import Box, Point
from gui_server.observation.coordinates import CoordinateMapper


@given(st.integers(1, 8000), st.integers(1, 5000), st.data())
def test_point_round_trips_between_screenshot_and_native_pixels(width, height, data):
    mapper = CoordinateMapper((width, height))
    assert max(mapper.size) <= min(max(width, height), 1366)
    assert min(mapper.size) <= min(width, height, 768)
    assert CoordinateMapper((height, width)).size == mapper.size[::-1]
    point = Point(*(data.draw(st.integers(0, side - 1)) for side in mapper.size))
    native = mapper.unmap_point(*point)
    assert Box(0, 0, width, height).contains_point(native)
    assert mapper.map_point(native) == point
