// Which fields hold a password. A field stays secret after the page reveals it or replaces it with a text input.
const MASK = '••••', MAX_SECRET_INPUTS = 50;
const secretElements = new WeakSet(), publicInputs = new WeakSet();
const secretInputs = new Map(); // input to its last label, parent and value; it outlives the input's removal

function isSecret(element) {
  const isInput = element.tagName === 'INPUT';
  if (element.type === 'password' || /password/.test(element.getAttribute('autocomplete')) || getStyle(element).webkitTextSecurity !== 'none'
    || (isInput && !publicInputs.has(element) && !secretElements.has(element) && replacesSecretInput(element))) secretElements.add(element);
  if (!secretElements.has(element)) {
    if (isInput && isVisible(element)) publicInputs.add(element);
    return false;
  }
  if (isInput && element.isConnected) {
    secretInputs.set(element, { label: getName(element, 'field') || element.placeholder, parent: getParent(element), value: element.value });
    if (secretInputs.size > MAX_SECRET_INPUTS) secretInputs.delete(secretInputs.keys().next().value);
  }
  return true;
}

function replacesSecretInput(input) {
  return [...secretInputs].some(([original, { label, parent, value }]) => !isVisible(original) && (
    (input.value && [value, original.value].includes(input.value))
    || (input.name && input.name === original.name)
    || (label && label === (getName(input, 'field') || input.placeholder))
    || (input.id === original.id && getParent(input) === parent && countInputs(parent) === 1 + original.isConnected && !getName(input, 'field'))));
}
