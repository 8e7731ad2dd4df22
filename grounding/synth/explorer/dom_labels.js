// Labels an arbitrary page. `measureTextLines` and the box helpers come from ../web/labels.js.
const CONTROL_SELECTOR = 'a[href], button, select, textarea, input, summary, [role=button], [role=tab], [role=link], [role^=menuitem], [role=option], [role=combobox]';
const CONTAINER_SELECTORS = {
  toolbar: '[role=toolbar]', menubar: '[role=menubar]', menu: '[role=menu], [role=listbox], .dropdown-menu', tabs: '[role=tablist], .nav-tabs',
};
const DIALOG_SELECTOR = 'dialog, [role=dialog], [role=alertdialog], .modal';
const ROW_SELECTOR = 'tr, li, [role=row], [role=listitem]';
const TOOLTIP_ATTRIBUTES = ['title', 'data-original-title', 'data-bs-original-title', 'data-tooltip', 'data-tips'];
const TOOLTIP_SELECTOR = [...TOOLTIP_ATTRIBUTES, 'aria-label'].map(name => `[${name}]`).join();
const TEXT_INPUT_TYPES = ['text', 'search', 'email', 'password', 'url', 'tel', 'number', 'date', 'time'];
const PRIVATE_USE_TEXT = /^[\s\uE000-\uF8FF]+$/;

const getAlpha = color => (color.startsWith('rgba') || color.includes('/') ? parseFloat(color.split(/[,/]/).at(-1)) : 1);
const isInViewport = box => getArea(intersectBoxes(box, [0, 0, innerWidth, innerHeight])) > 0;
const isRendered = element => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });

// Returns the part of `box` that no ancestor clips, or null if an opaque element covers it.
function findVisibleBox(box, element) {
  let visible = intersectBoxes(box, [0, 0, innerWidth, innerHeight]);
  for (let ancestor = element; ancestor && ancestor !== document.body; ancestor = ancestor.parentElement) {
    const style = getComputedStyle(ancestor);
    if (style.overflow !== 'visible' && style.display !== 'inline') visible = intersectBoxes(visible, getEdges(ancestor.getBoundingClientRect()));
    if (style.position === 'fixed') break;
  }
  if (visible[2] - visible[0] < 3 || visible[3] - visible[1] < Math.max(3, 0.6 * (box[3] - box[1]))) return null;
  for (const x of [visible[0] + 1, visible[2] - 2]) {
    for (const other of document.elementsFromPoint(x, (visible[1] + visible[3]) / 2)) {
      if (other.contains(element) || element.contains(other)) break;
      if (getAlpha(getComputedStyle(other).backgroundColor) > 0.85 && isRendered(other)) return null;
    }
  }
  return visible;
}

function getRole(control) {
  const role = control.getAttribute('role') ?? '';
  if (role === 'tab' || control.closest('[role=tablist], .nav-tabs')) return 'tab';
  if (role.startsWith('menuitem') || role === 'option' || control.closest('[role=menu], [role=menubar], .dropdown-menu')) return 'menuitem';
  if (control.matches('select, [role=combobox]:not(input)')) return 'select';
  if (control.matches('textarea')) return 'field';
  if (control.matches('input')) {
    const roles = { checkbox: 'checkbox', radio: 'radio', range: 'slider', number: 'spinbutton' };
    return roles[control.type] ?? (TEXT_INPUT_TYPES.includes(control.type) ? 'field' : 'button');
  }
  return control.matches('a:not([role=button]), [role=link]') && !hasFrame(control) ? 'link' : 'button';
}

function hasFrame(element) {
  const style = getComputedStyle(element);
  const hasBorder = side => parseFloat(style[`border${side}Width`]) > 0 && getAlpha(style[`border${side}Color`]) > 0;
  const isFilled = getAlpha(style.backgroundColor) > 0 || style.backgroundImage.includes('gradient');
  return isFilled || (['Top', 'Bottom'].every(hasBorder) && ['Left', 'Right'].some(hasBorder));
}

function describeControl(control) {
  if (!control) return {};
  const tooltip = TOOLTIP_ATTRIBUTES.map(name => control.getAttribute(name)).find(Boolean) ?? '';
  return {
    role: getRole(control),
    name: (control.ariaLabel || control.labels?.[0]?.innerText || (!control.options && control.innerText) || control.placeholder || '').trim().slice(0, 120),
    description: tooltip,
    disabled: control.matches(':disabled, [aria-disabled=true], .disabled, li.disabled > *'),
    selected: control.matches('[aria-selected=true], [aria-pressed=true], [aria-current]:not([aria-current=false]), .active, li.active > a'),
    focused: control === document.activeElement && control.matches('input, textarea, select, :focus-visible'),
  };
}

function isIcon(element, width, height) {
  if (Math.max(width, height) > 72 || Math.max(width, height) < 7 || width > 2 * height) return false;
  if (element.matches('svg, img')) return true;
  if (element.querySelector('svg, img') || element.matches('input')) return false;
  if (element.textContent.trim()) return !element.children.length && PRIVATE_USE_TEXT.test(element.textContent);
  const style = getComputedStyle(element);
  return `${style.backgroundImage}${style.maskImage}`.includes('url(') || /^".+"$/.test(getComputedStyle(element, '::before').content);
}

// Adjacent inline runs of one block, such as a bold word in a sentence, are one line unless a link starts or ends.
function* readTextLines() {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = document.createRange();
  let pending = null;
  for (let node; (node = walker.nextNode());) {
    const parent = node.parentElement;
    if (!node.data.trim() || PRIVATE_USE_TEXT.test(node.data) || parent.closest('svg, textarea, select')) continue;
    range.selectNodeContents(node);
    if (!isInViewport(getEdges(range.getBoundingClientRect())) || !isRendered(parent)) continue;
    let block = parent;
    while (getComputedStyle(block).display === 'inline' && getAlpha(getComputedStyle(block).backgroundColor) === 0) block = block.parentElement;
    const control = parent.closest(CONTROL_SELECTOR);
    for (const line of measureTextLines(parent, [node])) {
      const height = line.box[3] - line.box[1], gap = line.box[0] - pending?.box[2];
      if (pending?.block === block && pending.control === control && Math.abs(line.box[3] - pending.box[3]) < 0.2 * height
        && gap > -2 && gap < 0.6 * height) {
        pending.box[2] = line.box[2];
        pending.text += (gap > 0.12 * height ? ' ' : '') + line.text;
      } else {
        if (pending) yield pending;
        pending = { ...line, block, control, parent };
      }
    }
  }
  if (pending) yield pending;
}

// A name that is hidden visually, for screen readers, leaves a control without visible text.
function isIconControl(control) {
  const rect = control?.getBoundingClientRect();
  return Boolean(control) && Math.max(rect.width, rect.height) < 100 && (!control.innerText?.trim() || rect.width < 1.3 * rect.height && rect.width < 44);
}

function findBackgroundColor(element) {
  for (; element; element = element.parentElement) {
    const color = getComputedStyle(element).backgroundColor;
    if (getAlpha(color) > 0) return color;
  }
  return 'rgb(255, 255, 255)';
}

// Cards, dialogs and rows have no common markup, so they are recognized by their geometry and computed style.
function getContainerKind(element, { width, height }) {
  const declaredKind = Object.keys(CONTAINER_SELECTORS).find(kind => element.matches(CONTAINER_SELECTORS[kind]));
  if (declaredKind || width < 100 || height < 16 || !element.children.length || !element.textContent.trim()) return declaredKind;
  const style = getComputedStyle(element), hasBorder = side => parseFloat(style[`border${side}Width`]) > 0 && getAlpha(style[`border${side}Color`]) > 0;
  const isRow = element.matches(ROW_SELECTOR) || (element.previousElementSibling ?? element.nextElementSibling)?.className === element.className && hasBorder('Top') !== hasBorder('Bottom');
  if (isRow && height < 140 && width > 3 * height) return 'row';
  const isFilled = findBackgroundColor(element) !== findBackgroundColor(element.parentElement);
  const isOutlined = style.boxShadow !== 'none' || ['Top', 'Right', 'Bottom', 'Left'].every(hasBorder) || (isFilled && parseFloat(style.borderTopLeftRadius) > 0);
  if (!isOutlined || height < 60 || width > innerWidth - 8 || height > 0.95 * innerHeight && width < 300) return undefined;
  return element.closest(DIALOG_SELECTOR) ? 'dialog' : 'card';
}

function readPageLabels() {
  const items = [];
  const addItem = (kind, box, element, facts = {}) => {
    const visible = findVisibleBox(box, element);
    if (visible) items.push({ kind, ...facts, text: getArea(visible) > 0.97 * getArea(box) ? facts.text ?? '' : '', box: visible });
  };
  const controlFacts = control => ({ control: describeControl(control), controlBox: control && getEdges(control.getBoundingClientRect()) });
  for (const { box, text, control, parent } of readTextLines()) addItem('text', box, parent, { text, ...controlFacts(control) });
  for (const element of document.body.querySelectorAll('*:not(svg *)')) {
    const rect = element.getBoundingClientRect(), box = getEdges(rect);
    if (!isInViewport(box) || !isRendered(element)) continue;
    if (isIcon(element, rect.width, rect.height)) {
      const control = element.closest(CONTROL_SELECTOR) ?? element.closest(TOOLTIP_SELECTOR);
      addItem('icon', box, element, isIconControl(control) ? controlFacts(control) : {});
    }
    const containerKind = getContainerKind(element, rect);
    if (containerKind) addItem('container', box, element, { containerKind });
    if (element.matches('iframe, canvas, [contenteditable], label:has(input), input + label, label[for]:empty')) addItem('ignored', box, element);
    if (!element.matches(CONTROL_SELECTOR)) {
      // A script may make any framed element a button.
      if (rect.height < 60 && getComputedStyle(element).cursor === 'pointer' && hasFrame(element)) addItem('ignored', box, element);
      continue;
    }
    const facts = controlFacts(element), { role } = facts.control;
    if (role === 'checkbox' || role === 'radio') {
      addItem(role === 'checkbox' && rect.width > 1.4 * rect.height ? 'switch' : role, box, element, { ...facts, checked: element.checked });
    } else if (role === 'slider') {
      addItem('slider', box, element, facts);
    } else if (['field', 'spinbutton', 'select'].includes(role)) {
      const valueLines = element.matches('input:not([type=date], [type=time])') && getComputedStyle(element).textAlign === 'start' ? measureControlText(element) : [];
      for (const line of valueLines) addItem('text', line.box, element, { text: line.text });
      // A control without a frame of its own is usually framed by a wrapper, whose extent is unknown.
      if (hasFrame(element) && !element.multiple) addItem(role === 'select' ? role : 'field', box, element, facts);
      else addItem('ignored', [box[0] - 40, box[1] - 10, box[2] + 40, box[3] + 10], element.parentElement);
    } else if (role === 'button' && hasFrame(element) && rect.height < 80) {
      // A button that opens a list may be drawn as a select, and a link with a background as a highlighted row.
      addItem(element.matches('[aria-haspopup], .dropdown-toggle, a.active') ? 'ignored' : 'button', box, element, facts);
    }
  }
  return JSON.stringify(items);
}

// Returns the centers of the visible controls that change the page's state without leaving it.
function findClickTargets() {
  const selector = 'button, summary, input, [role=button], [role=tab], [role^=menuitem], [aria-haspopup], a[href^="#"], a:not([href]), a[href^="javascript:"], [data-id]';
  return [...document.querySelectorAll(selector)].flatMap(element => {
    const box = getEdges(element.getBoundingClientRect());
    const isUsable = isInViewport(box) && isRendered(element) && !element.matches(':disabled, [type=file], [type=submit]');
    const visible = isUsable && findVisibleBox(box, element);
    return visible ? [[(visible[0] + visible[2]) / 2, (visible[1] + visible[3]) / 2]] : [];
  });
}
