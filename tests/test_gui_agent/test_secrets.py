"""An agent run that signs in: its model requests, terminal output, saved files and replay."""

import base64
import json
import re
import subprocess

from support.fake_provider import Provider
from support.processes import CLICKSIGHT, HEADLESS_ENV, run_cli

import grounding

SIGN_IN_PAGE = """<body style="font: 20px sans-serif"><p><label>User <input id=user></label>
<p><label>Password <input id=entry type=password size=30></label> <button onclick="reveal()">Show</button>
<p><label>Door code <input id=door type=password></label>
<p><button onclick="record([user.value, entry.value, door.value]); this.after('Welcome')">Sign in</button><p id=echo>
<script>function reveal() {
    entry.replaceWith(Object.assign(document.createElement('input'), {id: 'entry', size: 30, value: entry.value}));
    echo.textContent = `You entered ${entry.value} and ${door.value}`;
}</script>"""
SECRET, TYPED_PASSWORD = "Maple-7305-tundra", "Otter-2291-lagoon"


def read_image(data):
    return " ".join(f"{e.text} {e.value}" for e in grounding.parse(data).elements)


def test_secret_is_in_no_request_output_or_file(site, tmp_path):
    (tmp_path / "env").write_text(f"SITE_PASSWORD={SECRET}\nSITE_PASSWORD_ORIGINS=127.0.0.1\n")
    steps = [
        {"tool": "type", "target": "User", "text": "ada"},
        {"tool": "type", "target": "Door code", "text": TYPED_PASSWORD},
    ]
    script = [
        ("open", {"url": site.add_page(SIGN_IN_PAGE)}),
        ("type", {"target": "Missing input", "text": TYPED_PASSWORD}),
        [
            f"Typing {TYPED_PASSWORD}.",
            ("type", {"target": "Password", "text": "{{SITE_PASSWORD}}"}),
            ("batch", {"steps": steps}),
        ],
        ("click", {"target": "Sign in"}),
        ("click", {"target": "Show"}),
        ("screenshot", {}),
        ("read", {}),
        f"Signed in with {TYPED_PASSWORD}.",
    ]
    run, task = tmp_path / "run", f"Sign in with {SECRET} and the code {TYPED_PASSWORD}"
    with Provider(*script) as provider:
        options = "--model", "anthropic:m", "--out", run, "--secrets", tmp_path / "env"
        completed = run_cli("agent", task, *options, env=HEADLESS_ENV | provider.env)
    assert completed.stdout == "Signed in with ••••.\n" and 'text":"ada"' in completed.stderr.replace(" ", ""), (
        completed.stderr
    )
    assert site.records == [["ada", SECRET, TYPED_PASSWORD]]

    requests = json.dumps(provider.requests)
    assert "Maple" not in requests and "Sign in with {{SITE_PASSWORD}}" in requests
    images = {base64.b64decode(data) for data in re.findall(r"iVBOR[\w+/=]+", requests)}
    assert images
    images |= {path.read_bytes() for path in run.glob("*.png")}
    texts = [completed.stderr, (run / "steps.jsonl").read_text(), (run / "replay.html").read_text()]
    texts += map(read_image, images)
    assert "Welcome" in " ".join(texts[3:])
    assert not re.search("Maple-|tundra|Otter-|lagoon", " ".join(texts))

    refused = run_cli("replay", run, "--play")
    assert refused.returncode == 1 and "{{SITE_PASSWORD}}, which has no value" in refused.stderr
    command = [CLICKSIGHT, "replay", run, "--play", "--secrets", tmp_path / "env"]
    replayed = subprocess.run(command, input=f"{TYPED_PASSWORD}\n", capture_output=True, text=True, env=HEADLESS_ENV)
    assert site.records == [["ada", SECRET, TYPED_PASSWORD]] * 2, replayed.stderr
    assert replayed.stderr.count("Value of") == 1 and not re.search("Maple|Otter", replayed.stderr)
