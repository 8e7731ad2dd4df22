// The kind, value and states of controls.
const KINDS_BY_ROLE = {
  __proto__: null, button: 'button', link: 'link', checkbox: 'checkbox', menuitemcheckbox: 'checkbox', radio: 'radio', menuitemradio: 'radio',
  switch: 'switch', tab: 'tab', option: 'option', menuitem: 'menuitem', slider: 'slider',
  textbox: 'field', searchbox: 'field', spinbutton: 'field', combobox: 'select',
};
const KINDS_BY_TAG = { __proto__: null, BUTTON: 'button', SUMMARY: 'button', TEXTAREA: 'field', OPTION: 'option', SELECT: 'select' };
const KINDS_BY_INPUT_TYPE = {
  button: 'button', submit: 'button', reset: 'button', image: 'button', file: 'button', checkbox: 'checkbox', radio: 'radio', range: 'slider',
};
const TOGGLE_KINDS = ['checkbox', 'radio', 'switch'];
const MAX_VALUE_LENGTH = 5000;

const isListBox = element => element.tagName === 'SELECT' && (element.multiple || element.size > 1);

// Returns the kind that the markup declares. `describeControl` refines it.
function getKind(element) {
  const role = element.getAttribute('role'), tag = element.tagName;
  if (tag === 'INPUT') return role === 'switch' ? 'switch' : KINDS_BY_INPUT_TYPE[element.type] ?? 'field';
  if (element.editContext || (element.isContentEditable && !getParent(element)?.isContentEditable)) return 'field';
  if (tag === 'BUTTON' && role) return KINDS_BY_ROLE[role] ?? 'button';
  return KINDS_BY_TAG[tag] ?? KINDS_BY_ROLE[role] ?? (element.localName === 'a' && element.hasAttribute('href') ? 'link' : null);
}

function getRefinedKind(element) {
  const kind = getKind(element);
  return kind === 'field' && element.tagName === 'INPUT' && isSelectInput(element) ? 'select' : kind;
}

// Returns the element that a user sees and clicks to operate the control `element`.
function getWidget(element, kind) {
  if (kind === 'field') return getEditorBox(element) ?? element;
  if (element.tagName === 'INPUT' && kind === 'select') return getSelectBox(element);
  if (element.tagName === 'INPUT' && kind === 'slider' && isConcealed(element)) return getParent(element); // its thumb
  return (kind === 'link' && !hasMinSize(getBox(element), 2, 2) && getStretchedCard(element)) || element;
}

function getOperatedElement(element) {
  const widget = getWidget(element, getRefinedKind(element));
  return hasMinSize(getBox(widget), 2, 2) ? widget : getLabels(element).find(isVisible) ?? widget;
}

function getValue(element, kind) {
  if (element.type === 'file') return [...element.files].map(file => file.name).join(', ');
  if (kind === 'select') return getDisplayedValue(element);
  if (kind === 'slider') return String(element.value ?? element.ariaValueNow ?? element.ariaValueText ?? '');
  if (kind !== 'field') return undefined;
  const value = String(getEditorText(element) ?? element.value ?? element.editContext?.text ?? element.innerText ?? '');
  return isSecret(element) ? value && MASK : value.toWellFormed();
}

// Unset states are undefined, which JSON omits.
function getStates(element, kind) {
  const isChecked = element.checked === true || element.ariaChecked === 'true' || element.ariaPressed === 'true';
  const isInput = FORM_KINDS.includes(kind);
  return {
    checked: TOGGLE_KINDS.includes(kind) || isChecked ? isChecked : undefined,
    disabled: element.matches(':disabled, [aria-disabled=true]') || undefined,
    selected: element.selected === true || element.ariaSelected === 'true' || undefined,
    expanded: element.matches('[aria-expanded=true], details[open] > summary, select:open') || undefined,
    read_only: (isInput && ((kind === 'field' && element.readOnly === true) || element.ariaReadOnly === 'true')) || undefined,
    invalid: (isInput && element.matches(':user-invalid, [aria-invalid]:not([aria-invalid=false], [aria-invalid=""])')) || undefined,
  };
}

// Returns a predicate for a press on `target` that does not land on another control inside it.
function createHitPredicate(target, control) {
  const isOwnPart = element => element === control || !getKind(element) || (control.tagName === 'SELECT' && element.tagName === 'OPTION');
  return top => findAncestor(top, each => each === target || !isOwnPart(each)) === target;
}

// Returns null if `locate(boxes, isHit, element)` finds no position at which the control can be operated.
function describeControl(element, locate) {
  const kind = getRefinedKind(element), widget = getWidget(element, kind), labels = getLabels(element), states = getStates(element, kind);
  // A styled checkbox is often invisible itself, and operated through its label.
  const isRendered = widget.tagName === 'INPUT' ? widget.checkVisibility({ visibilityProperty: true }) && isVisible(getParent(widget))
    : isVisible(widget) || (kind === 'link' && widget.checkVisibility({ visibilityProperty: true }) && isVisible(getParent(widget)) && Boolean(getStretchedCard(widget)));
  const predicates = [widget, ...labels].map(target => createHitPredicate(target, element));
  let area = isRendered && locate(getBoxes(widget), top => predicates.some(isHit => isHit(top)) || (states.disabled && top === getParent(element)), widget);
  if (kind !== 'field' && kind !== 'select') {
    for (const label of labels.filter(isVisible)) area ||= locate(getBoxes(label), createHitPredicate(label, element), label);
  }
  if (!area) return null;
  let name = getName(element, kind);
  const isButton = kind === 'button' || kind === 'link', card = isButton && !name && getStretchedCard(element);
  const labelNode = !name && ['field', 'select', 'slider'].includes(kind) ? findAdjacentLabel(element, widget) : null;
  name ||= card ? getCardTitle(card) : trimLabel(labelNode?.data);
  const placeholder = normalizeText(element.getAttribute('placeholder') ?? element.ariaPlaceholder);
  return {
    item: {
      ...area, ...states, kind: !name && isButton ? 'icon' : kind, text: name || placeholder, has_label: Boolean(name),
      value: getValue(element, kind)?.slice(0, MAX_VALUE_LENGTH).toWellFormed(), placeholder: placeholder || undefined,
    },
    widget, labelNode,
  };
}
