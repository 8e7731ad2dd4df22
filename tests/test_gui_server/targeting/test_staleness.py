import numpy as np
import pytest

from grounding import Box, Element, Screen
from gui_protocol.errors import ActionError
from gui_server.observation.observer import Observation
from gui_server.targeting.staleness import StalenessChecker


def test_blinking_caret_is_not_fading():
    box, pixels = Box(10, 10, 190, 40), np.full((50, 200, 3), 255, np.uint8)
    pixels[[10, 39], 10:190] = 160
    field, with_caret = Element(1, "field", "", box, box.center, 1), pixels.copy()
    with_caret[15:35, 16] = 0
    StalenessChecker().check_element(
        Screen(with_caret, [field]), Observation(Screen(pixels, [field]), {}), field, None, True
    )
    with pytest.raises(ActionError, match="faded"):
        StalenessChecker().check_element(
            Screen(pixels, [field]), Observation(Screen(pixels // 2, [field]), {}), field, None, True
        )
