"""AG Grid with editable cells and virtualized rows."""

from hosting import serve_page
from jobs import (
    App,
    Call,
    Job,
    Step,
    click_on,
    expect_state,
    type_into,
)

PRODUCTS = (
    "Anvil Bucket Chisel Drill Easel Funnel Gauge Hammer Inkpad Jigsaw "
    "Kettle Ladder Mallet Nozzle Oilcan Pliers Rake Spanner Trowel Wrench"
)
ROWS = {product: [100 + i * 7 % 20, "Active", f"Shelf {i + 1}"] for i, product in enumerate(PRODUCTS.split())}

JOBS = [
    Job(
        "Set the quantity of Chisel to 42.",
        [
            click_on("Quantity in the row of Chisel", 'gridcell "114"', count=2),
            type_into(None, "42", "spinbutton", clear=True, submit=True),
        ],
        expect_state(rows=ROWS | {"Chisel": [42, "Active", "Shelf 3"]}),
    ),
    Job(
        "Mark Drill as backordered.",
        [
            click_on("Active in the row of Drill", 'gridcell "Drill" >> gridcell "Active"', count=2),
            click_on("Active in the row of Drill", "combobox"),
            click_on("Backordered"),
        ],
        expect_state(rows=ROWS | {"Drill": [101, "Backordered", "Shelf 4"]}),
    ),
    Job(
        "Change the note of Trowel, near the end, to Reorder (urgent).",
        [
            click_on("Note in the row of Trowel", 'gridcell "Shelf 19"', count=2),
            type_into(None, "Reorder (urgent)", r"textbox.*\[active\]", clear=True, submit=True),
        ],
        expect_state(rows=ROWS | {"Trowel": [106, "Active", "Reorder (urgent)"]}),
    ),
    Job(
        "Sort by quantity, largest first.",
        [click_on("Quantity"), click_on("Quantity")],
        expect_state(sort=[["quantity", "desc"]], rows=ROWS),
    ),
    Job(
        "Filter the products by 'let' and select Mallet.",
        [
            type_into("Product filter", "let", 'textbox "Product Filter'),
            Step(Call("wait", {"text": "Anvil", "gone": True}), [Call("browser_wait_for", {"textGone": "Anvil"})]),
            click_on("the checkbox in the row of Mallet", 'checkbox "Press Space to toggle row selection'),
        ],
        expect_state(filter="let", selected=["Mallet"], rows=ROWS),
    ),
]
APP = App(1, serve_page("ag_grid.html"), JOBS, npm_packages=("ag-grid-community@37.0.0",))
