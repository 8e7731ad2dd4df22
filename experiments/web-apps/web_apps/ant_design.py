"""A form of Ant Design components that is taller than the viewport."""

from hosting import serve_page
from jobs import (
    App,
    Job,
    click_on,
    expect_state,
    press_keys,
    type_into,
)

SUBMIT = click_on("Submit")

JOBS = [
    Job(
        "Order 12 for Grace Hopper.",
        [type_into("Customer", "Grace Hopper"), type_into("Quantity", "12", clear=True), SUBMIT],
        expect_state(customer="Grace Hopper", quantity=12),
    ),
    Job(
        "Send it by freight, tagged Fragile and Heavy.",
        [
            click_on("Carrier", 'combobox "Carrier'),
            click_on("Freight", 'generic.*(: Freight$|"Freight")'),
            click_on("Tags", 'combobox "Tags'),
            click_on("Fragile", 'generic.*(: Fragile$|"Fragile")'),
            click_on("Heavy", 'generic.*(: Heavy$|"Heavy")'),
            press_keys("escape", "Escape"),
            SUBMIT,
        ],
        expect_state(carrier="Freight", tags=["Fragile", "Heavy"]),
    ),
    Job(
        "Pick 18 March 2027 in the calendar as the delivery date.",
        [click_on("Delivery date", 'textbox "Delivery date'), click_on("18"), SUBMIT],
        expect_state(delivery="2027-03-18"),
    ),
    Job(
        "Ship from the Taipei warehouse, under Asia.",
        [
            click_on("Warehouse", 'combobox "Warehouse'),
            click_on("Asia", 'menuitem\\w* "Asia'),
            click_on("Taipei"),
            SUBMIT,
        ],
        expect_state(warehouse=["Asia", "Taipei"]),
    ),
    Job(
        "Pay by invoice, turn on express, and email me a receipt.",
        [click_on("Invoice", ": Invoice$"), click_on("Express", "switch"), click_on("Email a receipt"), SUBMIT],
        expect_state(payment="Invoice", express=True, receipt=True),
    ),
]
APP = App(
    1,
    serve_page("ant_design.jsx"),
    JOBS,
    npm_packages=(
        "antd@6.7.5",
        "dayjs@1.11.23",
        "react@19.3.1",
        "react-dom@19.3.1",
        "esbuild@0.28.2",
    ),
)
