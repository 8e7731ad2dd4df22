"""Reading an `mcpServers` file."""

import pytest

from gui_agent import AgentError, read_config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_config_accepts_comments_and_encodings(encoding, tmp_path):
    text = '// "mine\r\n{"servers": {"時間": {"command": "x", /* a */ "env": {"PORT": 80, "A": "//b,}"}, "timeout": 60,}, // c\n}}'
    (tmp_path / "c").write_bytes(text.encode(encoding))
    assert read_config(tmp_path / "c")["時間"].env == {"PORT": "80", "A": "//b,}"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "cannot be read as JSON"),
        ("[]", "needs an object"),
        (r'{"mcpServers": {"a": {"command": "C:\Users"}}}', "escape"),
        ('{"mcpServers": {"a": {}}}', "either `command` or `url`"),
        ('{"mcpServers": {"a": {"command": "x", "env": ["sk-secret"]}}}', "a.env"),
        ('{"mcpServers": {"a": {"command": "x"}, "a": {"command": "y"}}}', "given twice"),
    ],
)
def test_invalid_config_error_names_the_cause(text, cause, tmp_path):
    (tmp_path / "c").write_text(text)
    with pytest.raises(AgentError, match=cause) as raised:
        read_config(tmp_path / "c")
    assert "sk-secret" not in str(raised.value)
