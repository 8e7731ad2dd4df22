// A seeded random number generator and DOM helpers. No script may call Math.random.
let randomState = 0;

function seedRandom(seed) { randomState = seed; }

function nextRandom() {
  randomState = (Math.imul(randomState, 1664525) + 1013904223) >>> 0;
  const mixed = Math.imul(randomState ^ (randomState >>> 15), 0x2c1b3c6d);
  return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
}

const sampleFloat = (low, high) => low + nextRandom() * (high - low);
const sampleInt = (low, high) => Math.floor(sampleFloat(low, high + 1));
const sampleBool = probability => nextRandom() < probability;
const pickItem = items => items[sampleInt(0, items.length - 1)];
const makeArray = (count, factory) => Array.from({ length: Math.max(0, Math.floor(count)) }, (_, i) => factory(i));

function makeNode(tag, style, ...children) {
  const element = document.createElement(tag);
  element.style.cssText = `box-sizing:border-box;${style}`;
  element.append(...children.flat(3).filter(Boolean));
  return element;
}

const makeDiv = (style, ...children) => makeNode('div', style, ...children);
const makeRow = (gap, style, ...children) => makeDiv(`display:flex;align-items:center;gap:${gap}px;flex:none;${style}`, ...children);
const makeColumn = (gap, style, ...children) => makeDiv(`display:flex;flex-direction:column;gap:${gap}px;flex:none;${style}`, ...children);
const makeSpacer = () => makeDiv('flex:1');

// Registers `element` for `readLabels`.
function setLabel(element, kind, attributes = {}) {
  element.dataset.kind = kind;
  element.labelData = attributes;
  return element;
}

// Registers `element` for `readContainers`.
function setContainer(element, kind) {
  if (kind) element.dataset.container = kind;
  return element;
}

// Sets the role and states that the labels of `element` and its descendants carry.
const setControl = (element, controlData) => Object.assign(element, { controlData });
