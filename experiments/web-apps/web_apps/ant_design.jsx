import {Button, Cascader, Checkbox, DatePicker, Form, Input, InputNumber, Radio, Select, Switch} from "antd";
import dayjs from "dayjs";
import {createRoot} from "react-dom/client";

let saved = {};
window.getState = () => saved;
document.title = "New order";
const toOptions = names => names.map(value => ({value, label: value}));
const regions = [
  {value: "Europe", label: "Europe", children: toOptions(["Lisbon", "Oslo"])},
  {value: "Asia", label: "Asia", children: toOptions(["Osaka", "Taipei"])},
];
const saveOrder = values => saved = {...values, delivery: values.delivery.format("YYYY-MM-DD")};

createRoot(document.getElementById("root")).render(
  <Form layout="vertical" size="large" style={{width: 520}} onFinish={saveOrder} initialValues={{quantity: 1, delivery: dayjs("2027-03-01")}}>
    <h1>New order</h1>
    <Form.Item name="customer" label="Customer"><Input /></Form.Item>
    <Form.Item name="quantity" label="Quantity"><InputNumber /></Form.Item>
    <Form.Item name="carrier" label="Carrier"><Select options={toOptions(["Courier", "Freight", "Post"])} /></Form.Item>
    <Form.Item name="tags" label="Tags"><Select mode="multiple" options={toOptions(["Fragile", "Gift", "Heavy"])} /></Form.Item>
    <Form.Item name="delivery" label="Delivery date"><DatePicker /></Form.Item>
    <Form.Item name="warehouse" label="Warehouse"><Cascader options={regions} /></Form.Item>
    <Form.Item name="notes" label="Notes"><Input.TextArea rows={5} /></Form.Item>
    <Form.Item name="payment" label="Payment"><Radio.Group optionType="button" options={["Card", "Invoice"]} /></Form.Item>
    <Form.Item name="express" label="Express"><Switch /></Form.Item>
    <Form.Item name="receipt" valuePropName="checked"><Checkbox>Email a receipt</Checkbox></Form.Item>
    <Button type="primary" htmlType="submit">Submit</Button>
  </Form>
);
