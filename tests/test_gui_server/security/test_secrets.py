"""Secrets and typed passwords in the results of a real server."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from support.mcp_client import start_server

import grounding
from gui_protocol.errors import ActionError
from gui_protocol.redaction import Redactor
from gui_protocol.results import RESULT_META_KEY
from gui_server.security.secret_store import SecretStore

LOGIN_PAGE = """<body style="font: 20px sans-serif"><label>Password <input id=entry type=password size=30></label>
<button onclick="entry.replaceWith(Object.assign(document.createElement('input'), {id: 'entry', size: 30, value: entry.value}))">Show</button>
<button onclick="entry.type = 'text'">Toggle</button><button onclick="record(entry.value)">Submit</button>"""
AWKWARD_SECRET = 'Zq7 "k&é\\w/😀+9xT'


@pytest.fixture(scope="module")
def client(tmp_path_factory, _site):
    path = tmp_path_factory.mktemp("secrets") / "secrets.env"
    path.write_text(f"BOUND=Walnut-4821-fjord\nBOUND_ORIGINS={_site.get_url('')}\nCARD=4929173850264417\n")
    with start_server("--surface", "browser", "--tools", "developer", "--secrets", path) as client:
        yield client


def call_raw(client, tool, **arguments):
    """Returns the text and the typed result together."""
    result = client.send_request("call_tool", tool, arguments, meta={RESULT_META_KEY: True})
    return result.content[0].text + json.dumps(result.meta, ensure_ascii=False)


def read_pixels(client):
    return " ".join(f"{e.text} {e.value}" for e in grounding.parse(client.capture_image()).elements)


@pytest.mark.parametrize(
    "encoded",
    [
        AWKWARD_SECRET,
        AWKWARD_SECRET.upper(),
        AWKWARD_SECRET[:9] + "…",
        "…" + AWKWARD_SECRET[-6:],
        quote(AWKWARD_SECRET),
        quote(quote_plus(AWKWARD_SECRET)),
        html.escape(AWKWARD_SECRET),
        json.dumps(json.dumps(AWKWARD_SECRET)[1:-1])[1:-1],
    ],
)
def test_encoded_secret_is_masked(encoded):
    redactor = Redactor()
    redactor.add_secret("A", AWKWARD_SECRET)
    assert redactor.redact_text(f"a ({encoded}) z").replace("…", "") == "a (••••) z"
    for prefix in ("", "a:", "ab:", "abc:"):
        assert len(redactor.redact_text(base64.b64encode((prefix + AWKWARD_SECRET).encode()).decode())) < 16


@pytest.mark.parametrize("password", ["e", "1", "Save", "password", "password123", "123456"])
def test_common_password_leaves_other_text_intact(password):
    redactor = Redactor()
    redactor.add_secret("A", password)
    for text in ("Save 1 item", "Forgot password", "Enter password...", "Order 91234567"):
        assert redactor.redact_text(text) == text
    assert redactor.redact_text(f"Password: {password}") == "Password: ••••"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("A=x\n\nB='hidden\n", "line 3: expected NAME=value"),
        ("A=\n", "line 1: expected NAME=value"),
        ("A=hidden\nA=other\n", "line 2: A already"),
        ("A=hidden\nB_ORIGINS=example.org\n", "binds the secret B"),
        ("A=x\nA_ORIGINS=https://example.org/hidden\n", "must list origins"),
    ],
)
def test_invalid_file_is_rejected_without_quoting_it(tmp_path, content, expected):
    (tmp_path / "env").write_text(content)
    with pytest.raises(ActionError, match=expected) as error:
        SecretStore(tmp_path / "env")
    assert "hidden" not in str(error.value)


def test_values_are_literal(tmp_path):
    (tmp_path / "env").write_bytes("\ufeffexport A = 'a#${HOME} {{B}}'\r\n# note\r\nB=é\r\n".encode())
    store = SecretStore(tmp_path / "env")
    assert store.substitute_secrets("{{A}}|{{B}}|{{C}}", ()) == "a#${HOME} {{B}}|é|{{C}}"


def test_bound_secret_is_refused_elsewhere(client, site):
    assert "{{BOUND}} (only on http://127.0.0.1" in client.client.instructions
    bound_url = site.add_page(LOGIN_PAGE)
    other_url = bound_url.replace("127.0.0.1", "localhost")
    framed_other, framed_bound = (site.add_page(f"<iframe width=900 src={u}></iframe>") for u in (other_url, bound_url))
    for url in (other_url, framed_other, framed_bound.replace("127.0.0.1", "localhost")):
        client("open", url=url)
        assert "this field is within http://localhost" in client.expect_error(
            "type", target="Password", text="{{BOUND}}"
        )
        client("click", target="Submit")
    client("open", url=framed_bound)
    client("type", target="Password", text="{{BOUND}}{{UNKNOWN}}")
    client("click", target="Submit")
    assert site.records == ["", "", "", "Walnut-4821-fjord{{UNKNOWN}}"]


@pytest.mark.parametrize(("button", "password"), [("Show", "Heron&5173 quartz"), ("Toggle", "Heron/9044/basalt")])
def test_revealed_password_stays_masked(client, site, button, password):
    leak = "console.log(entry.value); document.title = entry.value; fetch('/echo?q=' + encodeURIComponent(entry.value), {method: 'POST', body: JSON.stringify({note: entry.value})})"
    client("open", url=site.add_page(LOGIN_PAGE + "<dialog id=modal style='margin-top: 300px'>Notice</dialog>"))
    outputs = [
        call_raw(client, "type", target="Password", text=password),
        call_raw(client, "click", target=button),
        call_raw(client, "evaluate", expression=f"{leak}.then(() => entry.value)"),
        *(call_raw(client, tool) for tool in ("read", "screenshot", "console", "network", "windows")),
        call_raw(client, "network", request=client("network", filter="echo").split("#")[-1].split()[0]),
        read_pixels(client),
    ]
    client("evaluate", expression="modal.showModal()")
    outputs.append(read_pixels(client))
    assert site.records == [{"note": password}] and "Notice" in outputs[-1] and "{{TYPED_PASSWORD_" in outputs[0]
    assert [output for output in outputs if "Heron" in output or password[-6:] in output] == []


def test_common_password_is_masked_only_as_a_value(client, site):
    client("open", url=site.add_page(LOGIN_PAGE + "<p>Submit your order</p>"))
    client("type", target="Password", text="Submit")
    assert 'value="••••"' in client("click", target="Show")
    listing = client("screenshot")
    assert 'button "Submit"' in listing and "Submit your order" in listing and 'value="Submit"' not in listing
    assert client("read").count("Submit") == 2
    client("click", target="Submit button")
    assert site.records == ["Submit"]


@pytest.mark.parametrize(
    ("attributes", "outcome"),
    [("maxlength=9", "failed"), (r"""oninput="value = value.replace(/(\d{4})(?=\d)/g, '$1 ')" """, "confirmed")],
)
def test_postcondition_omits_altered_secret(client, site, attributes, outcome):
    client("open", url=site.add_page(f"<label>Card <input {attributes}></label>"))
    output = call_raw(client, "type", target="Card", text="{{CARD}}") + call_raw(client, "read")
    assert f'"outcome": "{outcome}"' in output and "4929" not in output
