"""How pages are read and searched, through the real server. Tests assert the events that the page recorded."""

import base64
import io
import json
import re

import pytest
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject
from support.mcp_client import start_server

from gui_server.surfaces.browser.reading.pdf_text import extract_pdf_lines

SPACER = "<div style='height:3000px'></div>"


@pytest.fixture(scope="module")
def browser():
    with start_server("--surface", "browser") as client:
        yield client


@pytest.fixture
def open_page(browser, site):
    """Opens the HTML, and returns the list of its elements."""
    return lambda html: browser("open", url=site.add_page(html)) and browser("screenshot", image="none")


def create_button(text, value=None):
    return f"<button onclick='record({json.dumps(value or text)})'>{text}</button>"


def read_lines(browser):
    return [json.loads(line) for line in browser("read").partition("Page 1 of 1\n")[2].splitlines()]


def test_targets_are_scrolled_into_view(browser, site, open_page):
    frame_url = site.add_page(SPACER + create_button("Framed"))
    open_page(f"""<header style="position:sticky;top:0;height:80px;background:#eee">Site</header>
        <div style="height:90px;width:200px;overflow:auto">{SPACER}<p style="margin-left:900px">{create_button("Nested")}</div>
        {SPACER}<iframe src={frame_url}></iframe>{SPACER}<label>Town <input onchange="record(this.value)"></label>""")
    browser("wait", text="Town", timeout=0)
    found = browser("find", target="Framed")
    assert "Scroll position (0,0) in 1280×6" in found
    browser("click", id=re.search(r'\[(\d+)\] button "Framed" out-of-view score=\S+ sure', found)[1])
    browser("type", target="Town", text="Oslo")
    assert "Scroll position (0,0)" in browser("click", target="Nested")
    assert site.records == ["Framed", "Oslo", "Nested"]


def test_visible_match_wins_and_duplicates_are_refused(browser, site, open_page):
    open_page(f"""<h1>Sign up</h1>{create_button("Save", "top")}<p><label>First name <input></label>{SPACER}
        {create_button("Save", "bottom")}<p>{create_button("Send")}<p>{create_button("Send")}<p>{create_button("Sign up")}
        <button disabled>Locked</button><p><label>Name <input oninput="record('name')"></label>""")
    browser("click", target="Save")
    error = browser.expect_error("click", target="Send")
    assert "More than one" in error and error.count('"Send" out-of-view') == 2
    assert "disabled" in browser.expect_error("click", target="Locked")
    assert "would move the other target" in browser.expect_error("drag", target="Locked", to_target="Save")
    assert "Scroll position (0,0)" in browser("screenshot", image="none")
    browser("click", target="Sign up")
    browser("move", target="First name")
    browser("type", target="Name", text="A")
    assert site.records == ["top", "Sign up", "name"]


def test_hidden_content_is_never_a_target(browser, site, open_page):
    wrappers = [
        "<details><summary>More</summary>{}</details>",
        "<div style='height:0;overflow:hidden'>{}</div>",
        f"<div style='height:40px;overflow:hidden'>{SPACER}{{}}</div>",
        "<div inert>{}</div>",
        "<div style='visibility:hidden'>{}</div>",
        "<div style='position:absolute;left:-9999px'>{}</div>",
        "<div style='position:fixed;top:100%'>{}</div>",
    ]
    backdrop = (
        "<div id=backdrop hidden style='position:fixed;inset:0;background:#0008' onclick='this.hidden = true'></div>"
    )
    open_page(f"""<button onclick="backdrop.hidden = false">Cover</button><button onclick="modal.showModal()">Ask</button>
        {SPACER}{"".join(wrapper.format(create_button("Erase")) for wrapper in wrappers)}{create_button("Finish")}
        {backdrop}<dialog id=modal>Wait</dialog>""")
    browser.expect_error("wait", text="Erase", timeout=0)
    assert '"Erase"' not in browser("find", target="Erase")
    for opener in ("Cover", "Ask"):
        browser("click", target=opener)
        assert '"Finish" out-of-view' not in browser.expect_error("click", target="Finish")
        browser("click", x=5, y=400)
    assert site.records == []


def test_id_of_recycled_row_is_refused(browser, site, open_page):
    rows = "".join(f"<li><span>Order {n}</span> {create_button('Remove')}" for n in (1, 2))
    open_page(
        f"""{SPACER}<ul>{rows}</ul><script>onscroll = () => document.querySelector('span').textContent = 'Order 9'</script>"""
    )
    element_id = re.search(r'\[(\d+)\] button "Remove".*row="Order 1"', browser("find", target="Remove"))[1]
    assert "row has changed" in browser.expect_error("click", id=element_id)
    assert site.records == []


def test_cells_resolve_by_row_and_column(browser, site, open_page):
    rows = "".join(f"<tr><td>Part {n}<td>{n % 7}<td><td><input size=3><td><button>Drop</button>" for n in range(300))
    open_page(f"""<table cellpadding=4 onclick="const cell = event.target.closest('td');
        record([cell.parentElement.cells[0].textContent, cell.cellIndex])"><tr><th>Item<th>Stock<th>Note<th>Order<th>{rows}</table>""")
    browser("click", target="Stock for Part 0")
    browser("click", target="the Note cell in the row Part 250")
    browser("type", target="Part 170's Order", text="4")
    browser("click", target="Drop in the row of Part 299")
    assert "More than one cell" in browser.expect_error("click", target="Item in row 3")
    browser.expect_error("click", target="the Stock cell in the row Part 300")
    assert site.records == [["Part 0", 1], ["Part 250", 2], ["Part 170", 3], ["Part 299", 4]]


def test_grid_with_pinned_column_is_one_table(browser, site, open_page):
    def create_row(index, *cells):
        role = "columnheader" if index == 1 else "gridcell"
        html = "".join(f"<div role={role} aria-colindex={n} style='width:90px'>{text}</div>" for n, text in cells)
        return f"<div role=row aria-rowindex={index} style='display:flex;height:24px'>{html}</div>"

    pinned = "".join(create_row(index, (1, text)) for index, text in enumerate(["City", "Bern", "Riga"], 1))
    rows = [("Rank", "Area"), ("", "52"), ("2", "304")]
    center = "".join(create_row(index, (2, a), (3, b)) for index, (a, b) in enumerate(rows, 1))
    open_page(
        f"<div role=grid style='display:flex' onclick='record(event.target.textContent)'><div>{pinned}</div><div>{center}</div></div>"
    )
    browser("click", target="row Riga, column Area")
    assert site.records == ["304"]
    assert read_lines(browser) == ["| City | Rank | Area |", "|---|---|---|", "| Bern |  | 52 |", "| Riga | 2 | 304 |"]


def test_states_and_widgets_are_listed(open_page):
    box = "position:relative;border:1px solid;width:300px"
    listing = open_page(f"""<input aria-label=Day readonly><input aria-label=Mail aria-invalid=true autofocus>
        <button role=tab aria-selected=true>Inbox</button><button aria-expanded=true>Tools</button>
        <div role=slider aria-label=Zoom aria-valuenow=40 style="width:90px;height:9px"></div>
        <div role=tree><div role=treeitem aria-expanded=true aria-selected=true>Sources</div></div>
        <select aria-label=Tags multiple><option selected>Red<option>Tan<option selected>Blue</select>
        <div style="{box}"><input role=combobox aria-label=Size readonly style="position:absolute;opacity:0"><span>Large</span></div>
        <div style="{box};height:60px"><textarea aria-label=Code spellcheck=false style="position:absolute;width:1px;height:1px;opacity:0"></textarea>
          <div style="position:absolute;width:20px"><div>1</div><div>2</div></div>
          <div style="margin-left:30px;white-space:pre"><div><b>if</b> a:</div><div>  b()</div></div></div>""")
    assert re.sub(r"(?m)^\[\d+\] | \(\d+,\d+\)", "", listing).splitlines()[1:] == [
        'field "Day" read-only',
        'field "Mail" invalid focused',
        'tab "Inbox" selected',
        'button "Tools" expanded',
        'slider "Zoom" value="40"',
        'text "Sources" selected expanded',
        'option "Red" selected',
        'option "Tan"',
        'select "Tags" value="Red, Blue"',
        'option "Blue" selected',
        'select "Size" value="Large"',
        'field "Code" value="if a:\\n  b()"',
    ]


def test_indirectly_named_controls_are_clicked(browser, site, open_page):
    card = "position:relative;width:300px;padding:9px"
    open_page(f"""<style>.stretched::after {{ content: ''; position: absolute; inset: 0 }} [data-text]::before {{ content: attr(data-text) }}</style>
        <div style="{card}"><h4>Budget</h4><a href=# onclick="record('budget')" style="position:absolute;inset:0"></a></div>
        <div style="{card}"><p>Team photos</p><a href=# class=stretched onclick="record('photos')">Open</a></div>
        <button data-text=Approve onclick="record('approve')"></button>
        <div><template shadowrootmode=closed>{create_button("Declared")}<slot></slot></template>{create_button("Slotted")}</div>
        <div id=host></div><script>host.attachShadow({{mode: 'closed'}}).innerHTML = `{create_button("Attached")}`</script>""")
    for target in ("Budget", "Team photos", "Approve", "Declared", "Slotted", "Attached"):
        browser("click", target=target)
    assert site.records == ["budget", "photos", "approve", "Declared", "Slotted", "Attached"]


def test_compound_control_is_named_by_a_separate_part(browser, site, open_page):
    open_page("""<style>button { display: flex; gap: 6px }</style><label for=query><img alt=Lookup width=9 height=9></label><input id=query>
        <button onclick="record('plan')"><div>Team plan</div><div>Billed every month</div></button>
        <button onclick="record('alerts')"><span>Alerts</span><span>12</span></button>
        <button onclick="record('purge')"><span>Purge</span><span>everything</span></button>""")
    browser("type", target="Lookup", text="a")
    browser("click", target="Team plan")
    browser("click", target="Alerts")
    browser.expect_error("click", target="Purge")
    assert site.records == ["plan", "alerts"]


@pytest.mark.parametrize(
    "group",
    [
        "<div>{input}<br>{label}</div>",
        "{input}<br>{label}<br>",
        "<div>{label}<br>{input} optional</div>",
        "<div>{label}</div><div>{input} optional</div>",
    ],
)
def test_adjacent_label_names_its_own_input(open_page, group):
    groups = "".join(group.format(label=name, input=f"<input value={name.lower()}>") for name in ("Width", "Depth"))
    fields = re.findall(r'field "(\w*)" \S+ value="(\w+)"', open_page(f"<div>{groups}</div>"))
    assert fields == [("Width", "width"), ("Depth", "depth")]


def test_popup_text_does_not_label_control_under_it(browser, site, open_page):
    listing = open_page("""<input style="margin-top:30px;height:40px" onclick="record('input')">
        <div style="position:absolute;z-index:900;top:16px;background:#fff" onclick="record('popup')">Fragile</div>""")
    assert 'field ""' in listing
    browser("click", target="Fragile")
    assert site.records == ["popup"]


def test_options_beside_hidden_listbox_are_listed(open_page):
    listing = open_page("""<input role=combobox aria-label=Tone aria-expanded=true aria-controls=list autofocus>
        <div style="cursor:pointer;border:1px solid;width:200px;height:50px"><input aria-label=Covered></div>
        <div style="position:absolute;z-index:900;top:28px;left:0;width:300px;height:40px;background:#fff">
          <div id=list role=listbox style="width:0;height:0;overflow:hidden"><div role=option>0</div></div><p>Formal</div>""")
    assert re.findall(r'(?m)^\[\d+\] (\w+ ".*?")', listing) == ['field "Tone"', 'option "Formal"']


def test_unlabeled_field_is_named_by_its_section(browser, site, open_page):
    section = "<section><h3>{0}</h3><textarea style='margin-top:150px' oninput='record(\"{0}\")'></textarea></section>"
    open_page(section.format("Summary") + section.format("Payload"))
    browser("type", target="Payload", text="x")
    assert site.records == ["Payload"]


def test_word_inside_text_is_clicked(browser, site, open_page):
    open_page("""<p style="width:200px" ondblclick="record(getSelection().toString().trim())">
        The committee postponed its decision until the following spring.""")
    browser("click", target="the word following", count=2)
    assert site.records == ["following"]


def test_named_elements_do_not_shadow_dom_properties(browser, site, open_page):
    names = "matches tagName firstChild nextSibling getAttribute parentElement shadowRoot nodeType getBoundingClientRect textContent"
    inputs = "".join(f"<input type=hidden name={name}>" for name in names.split())
    images = "".join(f"<img name={name} hidden>" for name in ("body", "documentElement", "elementFromPoint", "images"))
    open_page(
        f"{images}<form>Filter{inputs}{SPACER}<label>Term <input name=type oninput='record(this.value)'></label></form><p>End"
    )
    assert "exception" not in browser("type", target="Term", text="x")
    assert site.records == ["x"]
    assert read_lines(browser) == ["Filter", "Term x", "End"]


@pytest.mark.parametrize(
    "reveal",
    [
        "field.outerHTML = `<input aria-label=Shown value=${field.value}>`",
        "field.hidden = true; twin.hidden = false; twin.value = field.value",
    ],
)
def test_password_stays_masked_in_another_input(browser, open_page, reveal):
    open_page(f"""<input aria-label=User value=visible-name><input id=field type=password aria-label=Key>
        <input id=twin aria-label=Shown hidden><button onclick="{reveal}">Reveal</button>""")
    browser("type", target="Key", text="tr0ub4dor")
    results = [browser("click", target="Reveal"), browser("read"), browser("find", target="Shown")]
    assert all("••••" in result and "tr0ub4dor" not in result for result in results)
    assert "visible-name" in results[1]


def test_read_returns_markdown(browser, site, open_page):
    open_page(f"""<h2>Guide</h2><p>See <a href="/faq?token=1">the FAQ</a> or <a href="https://u:p@example.org/a">run</a> <code>ls</code>.
        <ol start=3><li>Mix<ul><li><p>Flour</ul><li><label><input type=checkbox checked> Bake</label></ol>
        <iframe src={site.add_page("<blockquote>Quoted</blockquote>")}></iframe><pre>a\n\n  ```b</pre><p hidden>Hidden
        <table><tr><th colspan=2>Size<th>Note<tr><td rowspan=2>S<td>1<td>a|b<tr><td>2<td></table>""")
    assert read_lines(browser) == [
        "## Guide",
        "See [the FAQ](/faq?…) or [run](https://example.org/a) `ls`.",
        *("3. Mix", "   - Flour", "4. [x] Bake"),
        "> Quoted",
        *("````", "a", "", "  ```b", "````"),
        *("| Size |  | Note |", "|---|---|---|", "| S | 1 | a\\|b |", "|  | 2 |  |"),
    ]


def create_pdf(*page_texts):
    writer, output = PdfWriter(), io.BytesIO()
    font = DictionaryObject(
        {NameObject(k): NameObject(v) for k, v in {"/Subtype": "/Type1", "/BaseFont": "/Helvetica"}.items()}
    )
    for text in page_texts:
        page, stream = writer.add_blank_page(300, 3000), StreamObject()
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F1"): font})}
        )
        stream.set_data(f"BT /F1 12 Tf 20 20 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
    writer.write(output)
    return output.getvalue()


def test_read_returns_text_of_embedded_pdf(browser, open_page):
    data = base64.b64encode(create_pdf("Receipt 7", "Paid in full")).decode()
    open_page(f"""<p>Preview</p><iframe id=viewer></iframe><script>
        viewer.src = URL.createObjectURL(new Blob([Uint8Array.fromBase64('{data}')], {{type: 'application/pdf'}}))</script>""")
    assert read_lines(browser)[:5] == ["Preview", "## PDF page 1", "Receipt 7", "## PDF page 2", "Paid in full"]


def test_malformed_pdf_is_reported():
    assert extract_pdf_lines(b"%PDF-1.7 truncated")[0].startswith("(The PDF was not read")
