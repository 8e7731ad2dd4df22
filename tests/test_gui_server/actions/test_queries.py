from hypothesis import given
from hypothesis import strategies as st

from gui_server.actions.queries import split_pages


@given(st.lists(st.text(max_size=3).map(lambda text: text * 5000), max_size=8))
def test_pages_contain_all_text(lines):
    assert "".join(chunk for page in split_pages(lines) for chunk in page) == "".join(lines)
