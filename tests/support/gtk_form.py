"""A GTK 3 form that writes its state to the JSON file `sys.argv[1]`. Runs under the system Python, which has PyGObject."""

import json
import os
import sys
import time
from pathlib import Path

import gi

gi.require_versions({"Gtk": "3.0", "Gdk": "3.0"})
from gi.repository import Gdk, Gtk  # noqa: E402

state = {"process_id": os.getpid(), "escape_count": 0}


def save_state(**changes):
    state.update(changes)
    (temporary := Path(f"{sys.argv[1]}.tmp")).write_text(json.dumps(state))
    temporary.replace(sys.argv[1])


def add_row(label, widget):
    row, caption = Gtk.Box(spacing=8), Gtk.Label(label=label, mnemonic_widget=widget)
    row.add(caption)
    row.add(widget)
    column.add(row)


def show_dialog_slowly(_):
    time.sleep(0.7)
    dialog = Gtk.Dialog(title="Results", transient_for=window)
    dialog.get_content_area().add(Gtk.Label(label="Slow result", margin=20))
    dialog.add_button("Apply", 1)
    dialog.connect("response", lambda *_: (save_state(clicked="Apply in dialog"), dialog.destroy()))
    dialog.show_all()


def draw_caption(area, context):
    Gtk.render_layout(area.get_style_context(), context, 12, 12, area.create_pango_layout("Painted caption"))


def count_escape(_, event):
    save_state(escape_count=state["escape_count"] + (event.keyval == Gdk.KEY_Escape))


window, column, menu_bar = Gtk.Window(title="Form"), Gtk.Box(orientation="vertical", spacing=8), Gtk.MenuBar()
window.add(column)
window.connect("key-press-event", count_escape)
column.add(menu_bar)
for title, names in {"File": ["Open", "Print", "Quit"], "Edit": ["Apply", "Copy"]}.items():
    menu_bar.add(Gtk.MenuItem(label=title, submenu=(menu := Gtk.Menu())))
    for name in names:
        menu.add(item := Gtk.MenuItem(label=name))
        item.connect("activate", lambda item: save_state(clicked=f"{item.get_label()} item"))

add_row("Width:", width := Gtk.SpinButton.new_with_range(10, 9999, 1))
width.connect("changed", lambda _: save_state(width=width.get_text()))
add_row("Code:", Gtk.Entry(max_length=3))
add_row("Font Size:", size := Gtk.ComboBoxText.new_with_entry())
add_row("Paper:", paper := Gtk.ComboBoxText())
for key, combo, options in (("size", size, ["10", "12"]), ("paper", paper, ["A4", "Legal", "Letter"])):
    for option in options:
        combo.append_text(option)
    combo.set_active(0)
    combo.connect("changed", lambda combo, key=key: save_state(**{key: combo.get_active_text()}))

column.add(buttons := Gtk.Box(spacing=8))
buttons.add(Gtk.Button(label="Redo", sensitive=False))
buttons.add(Gtk.Button(label="Apply"))
buttons.add(compute := Gtk.Button(label="Compute"))
compute.connect("clicked", show_dialog_slowly)
buttons.add(sort := Gtk.Button.new_from_icon_name("go-down", Gtk.IconSize.BUTTON))
sort.get_accessible().set_name("Sort Ascending")

buttons.add(weather := Gtk.Button.new_from_icon_name("weather-clear", Gtk.IconSize.BUTTON))
weather.connect("clicked", lambda _: save_state(clicked="Channel Mixer"))
tooltip = Gtk.Window(type=Gtk.WindowType.POPUP, type_hint=Gdk.WindowTypeHint.TOOLTIP)  # unlike GTK's, it has no delay
tooltip.add(Gtk.Label(label="Channel Mixer", margin=8))
weather.connect("enter-notify-event", lambda *_: tooltip.show_all())
weather.connect("leave-notify-event", lambda *_: tooltip.hide())
column.add(editor := Gtk.TextView(height_request=48))
editor.get_buffer().set_text("ignores double clicks")
editor.connect("button-press-event", lambda *_: editor.grab_focus() or True)

column.add(matrix := Gtk.Grid(column_spacing=8, row_spacing=4))
for index, (row_name, column_name) in enumerate((("Inner", "Top"), ("Outer", "Bottom")), 1):
    matrix.attach(Gtk.Label(label=row_name), 0, index, 1, 1)
    matrix.attach(Gtk.Label(label=column_name), index, 0, 1, 1)
    for column_index in (1, 2):
        matrix.attach(entry := Gtk.Entry(), column_index, index, 1, 1)
        entry.connect("changed", lambda _, position=(index, column_index): save_state(edited_position=position))
column.add(filter_row := Gtk.Box(spacing=8))
filter_row.add(Gtk.Label(label="Filter:"))
filter_row.add(Gtk.Entry(tooltip_text="A regular expression"))
column.add(slider_row := Gtk.Box(spacing=8))
flow = Gtk.Adjustment(value=5, upper=99, step_increment=1)
flow.connect("value-changed", lambda _: save_state(flow=flow.get_value()))
slider = Gtk.Scale(adjustment=flow, draw_value=False, width_request=120)
for widget in (Gtk.Label(label="Flow"), slider, Gtk.SpinButton(adjustment=flow)):
    slider_row.add(widget)
rows = Gtk.ListStore(str)
for index in range(1500):
    rows.append([f"Part {index}"])
table = Gtk.TreeView(model=rows, headers_visible=False)
table.append_column(Gtk.TreeViewColumn("Parts", Gtk.CellRendererText(), text=0))
table.scroll_to_cell(1200, None, True, 0.5, 0)
table.connect("cursor-changed", lambda _: save_state(row=str(table.get_cursor().path)))
column.add(Gtk.ScrolledWindow(child=table, height_request=80))
column.add(canvas := Gtk.DrawingArea(height_request=60))
canvas.connect("draw", draw_caption)
save_state()
window.show_all()
Gtk.main()
