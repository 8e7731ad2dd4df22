import pytest

from gui_server.security.credentials import mask_body


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("user=ada&user%5Bpassword%5D=x%21&page=2", "user=ada&user%5Bpassword%5D=••••&page=2"),
        ("https://ada:x@host/a?code=x#id_token=y", "https://••••@host/a?code=••••#id_token=••••"),
        ('{"author": "Ada", "code": 404, "userPin": 12}', '{"author": "Ada", "code": 404, "userPin": "••••"}'),
        ('data: {"secret": "a\\"b", "n": "c"', 'data: {"secret": "••••", "n": "c"'),
        ('name="pwd"\r\n\r\nx y\r\n--', 'name="pwd"\r\n\r\n••••\r\n--'),
        (
            '<input name="csrf_token" value="x"><Password>y</Password>',
            '<input name="csrf_token" value="••••"><Password>••••</Password>',
        ),
        ("got eyJhbGciOiJub25l.e30.c2ln today", "got •••• today"),
    ],
)
def test_credentials_are_masked_by_name(body, expected):
    assert mask_body(body) == expected
