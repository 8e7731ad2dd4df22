import numpy as np

from gui_server.observation.pixel_diff import find_changed_cells, has_new_highlight


def test_caret_is_ignored_but_letter_is_detected():
    blank = np.full((100, 200, 3), 255, np.uint8)
    caret, letter = blank.copy(), blank.copy()
    caret[20:38, 50:52] = 0
    letter[20:30, 50:57] = 0
    assert not find_changed_cells(blank, caret).any()
    assert np.argwhere(find_changed_cells(blank, letter)).tolist() == [[1, 3]]


def test_highlight_is_new_only_if_it_appears():
    blank = np.full((100, 200, 3), 255, np.uint8)
    caret, selection = blank.copy(), blank.copy()
    caret[20:38, 50:52] = 0
    selection[20:38, 50:58] = (70, 110, 180)
    assert has_new_highlight(caret, selection)
    assert not has_new_highlight(selection, caret)
    assert not has_new_highlight(blank, caret)
