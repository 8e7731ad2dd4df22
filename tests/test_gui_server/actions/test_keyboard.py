"""`type` and the other postconditions in a browser, judged by what the page holds."""

import pytest
from support.mcp_client import start_server

CODE = 'def f(a):\n    if a:\n\n        return ["x"]'
KEY_HANDLER = """addEventListener('keydown', event => {
    if (event.key === 'Enter') { event.preventDefault(); record('sent') }
    if ('(["'.includes(event.key)) { event.preventDefault(); document.execCommand('insertText', false, event.key + '!') }
})"""
COMBOBOX = """<div id=box role=combobox tabindex=0 aria-label=City aria-expanded=false style='width:200px'>Oslo</div>
<div id=popup hidden>{search}<div id=list role=listbox style='max-height:90px;overflow:auto'></div></div><script>
    const names = ['Oslo', ...Array.from({{length: 300}}, (_, index) => `Town ${{index}}`), 'Quito'];
    const render = () => list.innerHTML = names.filter(name => name.includes(window.query?.value ?? ''))
        .slice(0, window.query ? 4 : 999).map(name => `<div role=option>${{name}}</div>`).join('');
    const expand = value => {{ box.ariaExpanded = value; popup.hidden = !value; render(); window.query?.focus() }};
    box.onclick = () => expand(popup.hidden);
    popup.oninput = render;
    onkeydown = event => {{ if (event.key === 'Escape') record('Escape') }};
    list.onclick = event => {{ record(event.target.textContent); {update}; expand(false) }};
</script>"""


@pytest.fixture(scope="module")
def client():
    with start_server("--surface", "browser") as client:
        yield client


@pytest.mark.parametrize(
    "editor",
    [
        "<textarea id=editor aria-label=Source rows=8 onblur='record(value)'>old</textarea>",
        "<div id=editor contenteditable aria-label=Source style='white-space:pre' onblur='record(innerText.replace(`\\n\\n\\n`, `\\n\\n`))'>old</div>",
    ],
)
def test_editor_receives_exact_text_and_newline_does_not_send(client, site, editor):
    client("open", url=site.add_page(f"{editor}<script>{KEY_HANDLER}</script>"))
    assert "Confirmed" in client("type", target="Source", text=CODE, clear=True)
    client("press", keys="tab")
    assert site.records == [CODE]


def test_line_with_brackets_is_received_unchanged(client, site):
    client(
        "open", url=site.add_page(f"<input aria-label=Formula onblur='record(value)'><script>{KEY_HANDLER}</script>")
    )
    client("type", target="Formula", text='=sum(["a"])')
    client("press", keys="tab")
    assert site.records == ['=sum(["a"])']


def test_editor_with_paste_handler_receives_text_once(client, site):
    handler = "event.preventDefault(); record(textContent += event.clipboardData.getData(`text/plain`))"
    client(
        "open",
        url=site.add_page(
            f"<div contenteditable aria-label=Body style='white-space:pre;height:60px' onpaste='{handler}'></div>"
        ),
    )
    assert "Confirmed" in client("type", target="Body", text="1. one\n2. two.")
    assert site.records == ["1. one\n2. two."]


@pytest.mark.parametrize("attributes", ["maxlength=1", "size=1"])
def test_one_character_boxes_that_move_focus_late_get_one_character_each(client, site, attributes):
    boxes = "".join(f"<input {attributes} aria-label='Box {index}'>" for index in range(4))
    script = """oninput = ({target}) => { target.value = target.value.slice(-1); setTimeout(() => target.nextSibling?.focus(), 60) }"""
    form = f"<form onsubmit='record([...this].map(e => e.value).join()); return false'>{boxes}</form>"
    client(
        "open",
        url=site.add_page(
            f"{form}<script>{script}; onkeydown = e => {{ if (e.key == 'Enter') document.forms[0].requestSubmit() }}</script>"
        ),
    )
    assert "Confirmed" in client("type", target="Box 0", text="4821", submit=True)
    assert site.records == ["4,8,2,1"]


def test_formatted_value_is_confirmed_and_altered_value_is_not_submitted(client, site):
    fields = """<input aria-label=Phone oninput="value = value.replace(/\\D/g, '').replace(/^(\\d{3})(\\d)/, '($1) $2')">
        <input aria-label=Nickname oninput="setTimeout(() => value = value.slice(0, 3), 50)">"""
    client(
        "open",
        url=site.add_page(f"{fields}<script>onkeydown = e => {{ if (e.key == 'Enter') record('sent') }}</script>"),
    )
    assert 'actual="(555) 0199"' in client("type", target="Phone", text="5550199")
    assert 'expected="Maximilian" actual="Max"' in client.expect_error(
        "type", target="Nickname", text="Maximilian", submit=True
    )
    assert site.records == []


def test_clear_sends_no_key_to_an_element_that_is_not_editable(client, site):
    client("open", url=site.add_page("<ul tabindex=0 onkeydown='record(event.key)'><li>Report.pdf</ul>"))
    client("click", target="Report.pdf")
    assert "not editable" in client.expect_error("type", text="x", clear=True)
    assert site.records == []


def test_text_is_not_typed_into_a_field_that_takes_the_focus(client, site):
    client(
        "open",
        url=site.add_page(
            "<input aria-label=Title onfocus='chat.focus()'> <input id=chat aria-label=Chat oninput='record(value)'>"
        ),
    )
    assert '"Chat"' in client.expect_error("type", target="Title", text="Draft")
    assert site.records == []


@pytest.mark.parametrize("search", ["", "<input id=query aria-label=Filter>"])
@pytest.mark.parametrize("is_open", [False, True])
def test_combobox_option_outside_the_rendered_list_is_selected(client, site, search, is_open):
    client(
        "open", url=site.add_page(COMBOBOX.format(search=search, update="box.textContent = event.target.textContent"))
    )
    if is_open:
        client("click", target="City")
    assert "Confirmed" in client("type", target="City", text="Quito")
    assert site.records == ["Quito"]


def test_combobox_that_ignores_the_option_fails(client, site):
    client("open", url=site.add_page(COMBOBOX.format(search="", update="")))
    assert 'expected="Town 1" actual="Oslo"' in client.expect_error("type", target="City", text="Town 1")


def test_date_reaches_an_editor_that_closes_on_blur(client, site):
    client("open", url=site.add_page("<input type=date aria-label=Due onblur='record(value); hidden = true'>"))
    client("type", target="Due", text="2027-05-04")
    client("press", keys="escape tab tab tab tab")
    assert site.records == ["2027-05-04"]


@pytest.mark.parametrize(("input_width", "kind"), [(40, "select"), (280, "field")])
def test_combobox_and_its_inner_input_are_one_control(client, site, input_width, kind):
    combobox = f"<div role=combobox aria-label=Tags style='width:300px;padding:20px'><input aria-label=Tags style='width:{input_width}px'></div>"
    client("open", url=site.add_page(f"{combobox}<script>onclick = () => record(1)</script>"))
    assert f'{kind} "Tags"' in client("click", target="Tags")
    assert site.records == [1]


def test_long_select_is_set_by_exact_name(client, site):
    options = "".join(f"<option>Item {index}" for index in range(2000))
    client(
        "open",
        url=site.add_page(
            f"<select aria-label=Item onchange='record(value)'>{options}</select><script>onclick = e => record(e.x)</script>"
        ),
    )
    assert "Confirmed" in client("type", target="Item", text="item 190")
    assert "no such option" in client.expect_error("type", target="Item", text="Item 2500")
    client("click", x=700, y=400)
    assert site.records == ["Item 190", 700]


def test_sliders_are_set(client, site):
    step = "ariaValueNow = +ariaValueNow + ({ArrowUp: 5, ArrowDown: -5}[event.key] ?? 0)"
    custom = f"<div role=slider tabindex=0 aria-label=Bass aria-valuenow=50 style='width:99px;height:20px;background:gray' onkeydown='{step}' onblur='record(ariaValueNow)'></div>"
    client("open", url=site.add_page(f"{custom}<input type=range aria-label=Treble step=10 onchange='record(value)'>"))
    assert "Confirmed" in client("type", target="Bass", text="15")
    assert "Confirmed" in client("type", target="Treble", text="80")
    assert "steps of 10" in client.expect_error("type", target="Treble", text="85")
    assert site.records == ["15", "80"]


def test_checkbox_that_keeps_its_state_fails(client, site):
    client(
        "open",
        url=site.add_page(
            "<label><input type=checkbox onclick='return false'>Stuck</label><p><label><input type=checkbox>Free</label>"
        ),
    )
    assert 'expected="checked" actual="unchecked"' in client.expect_error("click", target="Stuck")
    assert "Confirmed" in client("click", target="Free")


def test_open_waits_for_content_or_reports_loading(client, site):
    page = "<main aria-busy=true id=main>Wait</main><script>{}.then(() => {{ main.textContent = 'Ready'; main.ariaBusy = false }})</script>"
    result = client("open", url=site.add_page(page.format("fetch('/slow?delay=2.6')")))
    assert "Confirmed" in result and "Ready" in result
    assert "still loading" in client("open", url=site.add_page(page.format("new Promise(() => {})")))
    assert "no page to go forward" in client.expect_error("open", url="forward")


def test_wait_for_unreadable_text_to_go_fails(client, site):
    draw = "const context = view.getContext('2d'); context.font = '20px DejaVu Sans'; context.fillText('جاري التحميل', 20, 50)"
    client("open", url=site.add_page(f"<canvas id=view></canvas><script>{draw}</script>"))
    assert "cannot be read" in client.expect_error("wait", text="التحميل", gone=True, timeout=0)
    assert "is gone" in client("wait", text="Saving", gone=True)
