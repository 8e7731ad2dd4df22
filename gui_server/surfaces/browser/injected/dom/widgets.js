// Composite widgets, whose visible box is not the element that has the role: select widgets, editors and cards.
const MAX_WIDGET_HEIGHT = 160, MAX_WIDGET_DEPTH = 5; // CSS pixels, ancestors
const isTransparent = color => /^rgba\(.*, 0\)$|\/ 0\)$/.test(color);

// True for an input that receives the keys but that a user cannot see.
function isConcealed(input) {
  const box = getBox(input), style = getStyle(input), parent = getParent(input);
  return !isVisible(input) || !hasMinSize(box, 12, 6) || Number(style.zIndex) < 0 || style.clipPath !== 'none' || style.clip !== 'auto'
    || (getStyle(parent).overflow === 'hidden' && !hasMinSize(getBox(parent), 12, 6));
}

function hasBorder(element) {
  const style = getStyle(element);
  return (parseFloat(style.borderBottomWidth) > 0 && !isTransparent(style.borderBottomColor)) || style.boxShadow !== 'none';
}

// Returns the element that displays the value of the combobox `input`: its nearest ancestor with a border, or with text.
const getSelectBox = memoize(input => {
  if (!isConcealed(input) && (input.value || hasBorder(input))) return input;
  const ancestors = [];
  for (let each = getParent(input); each && ancestors.length < MAX_WIDGET_DEPTH; each = getParent(each)) {
    if (each === page.body || countInputs(each) > 1 || getSize(getBox(each), 1) > MAX_WIDGET_HEIGHT) break;
    ancestors.push(each);
  }
  const visible = ancestors.filter(each => isVisible(each) && hasMinSize(getBox(each), 24, 12));
  const inner = visible.filter(each => !getLabels(input).some(label => containsNode(each, label)));
  return visible.find(hasBorder) ?? inner.find(each => getSelectText(each)) ?? visible[0] ?? input;
});

function getSelectText(box) {
  const isExcluded = element => element.matches('label, [role=listbox], [aria-live], [role=status], [role=log], button');
  return normalizeText(listLeaves(box, isExcluded).filter(leaf => leaf.nodeType === TEXT_NODE).map(leaf => leaf.data).join(' '));
}

function getDisplayedValue(element) {
  if (element.tagName === 'SELECT') return normalizeText([...element.selectedOptions].map(option => option.label).join(', '));
  const input = element.tagName === 'INPUT' ? element : element.querySelector('input:not([type=hidden])');
  return getSelectText(input === element ? getSelectBox(input) : element) || (input && (isSecret(input) ? input.value && MASK : normalizeText(input.value))) || '';
}

// A combobox input is a select if it takes no text, or if the widget displays its value in another element on top of it.
function isSelectInput(input) {
  if (!input.matches('[role=combobox], [aria-haspopup=listbox]') && !(input.readOnly && findAncestor(input, each => each.role === 'combobox', 3))) return false;
  if (input.readOnly || isConcealed(input)) return true;
  const box = getSelectBox(input), inputBox = getBox(input);
  if (box === input || input.value) return false;
  return listLeaves(box).some(leaf => getStyle(getParent(leaf)).pointerEvents !== 'none' && !findAncestor(getParent(leaf), each => each.tagName === 'LABEL', 2)
    && getTextBoxes(leaf).some(textBox => AXES.every(axis => overlapsOnAxis(textBox, inputBox, axis))));
}

// A virtualized list may keep its roles on a hidden copy of the options. Returns the popup that displays the options of
// the focused combobox in that case, or null.
const getRolelessOptionList = memoize(() => {
  const combobox = getFocusedElement();
  const listbox = combobox?.matches('[role=combobox][aria-expanded=true]') && combobox.ariaControlsElements?.map(guardNode).find(each => each.role === 'listbox');
  const popup = listbox && !hasMinSize(getBox(listbox), 2, 2) && getLayer(getParent(listbox));
  return popup && !containsNode(popup, combobox) ? popup : null;
});

// Returns the visible box of an editor that receives its keys in the concealed textarea or EditContext `input`, or null.
const getEditorBox = memoize(input => {
  if (!(input.editContext || input.tagName === 'TEXTAREA') || input.ariaHidden === 'true' || !input.checkVisibility({ visibilityProperty: true })) return null;
  if (!isConcealed(input) && !(input.editContext && !input.firstChild && getStyle(input).position === 'absolute')) return null;
  const box = findAncestor(getParent(input), each => hasMinSize(getBox(each), 60, 14), 3);
  if (!box || box === page.body || box === page.documentElement || box.tagName === 'FORM' || box.querySelector('[role=grid], [role=treegrid]')) return null;
  return input.editContext || !input.spellcheck || (countInputs(box) === 1 && input.tabIndex >= 0 && !box.querySelector('button, a[href], table')) ? box : null;
});

// Returns the rendered lines of an editor as {element, box, text}, top to bottom, without line numbers and popups.
const listEditorLines = memoize(editorBox => {
  const isPopup = element => element.matches('[role=listbox], [role=dialog], [role=tooltip], [role=alert], [aria-live], [role=button], button');
  const textNodes = listLeaves(editorBox, isPopup).filter(leaf => leaf.nodeType === TEXT_NODE);
  const isLine = element => element.tagName !== 'SPAN' && !getStyle(element).display.startsWith('inline');
  const blocks = new Set(textNodes.map(node => findAncestor(getParent(node), isLine))), bounds = getBox(editorBox);
  return [...blocks].map(element => {
    const hasNestedLine = [...element.children].some(child => blocks.has(child) || child.tagName === 'TEXTAREA');
    const text = hasNestedLine ? getChildren(element).filter(child => child.nodeType === TEXT_NODE).map(child => child.data).join('') : element.textContent;
    return { element, box: getBox(element), text: text.replaceAll('\u00a0', ' ').replace(/[\u200b\u200c]/g, '').trimEnd().toWellFormed() };
  }).filter(({ box, text }) => hasMinSize(box, 2, 2) && overlapsOnAxis(box, bounds, 0) && !(/^\s*\d+$/.test(text) && getSize(box, 0) < getSize(bounds, 0) / 4))
    .sort((a, b) => a.box[1] - b.box[1]);
});

// Blank lines have no text node, so they are restored from the gaps between the others.
function getEditorText(input) {
  const editorBox = getEditorBox(input);
  if (!editorBox) return null;
  return listEditorLines(editorBox).map(({ box, text }, index, lines) => {
    const gap = index ? Math.round((box[1] - lines[index - 1].box[3]) / getSize(box, 1)) : -1;
    return '\n'.repeat(index ? Math.min(Math.max(gap, 0), 5) + 1 : 0) + text;
  }).join('');
}

// Returns the card that the transparent link or button `element` is stretched over, itself or by a pseudo-element, or null.
function getStretchedCard(element) {
  if (!element.matches('a[href], button, [role=link], [role=button]')) return null;
  const own = getStyle(element), isOverlay = own.position === 'absolute' && !hasWord(getDisplayedText(element));
  const style = isOverlay ? own : ['::after', '::before'].map(pseudo => getStyle(element, pseudo)).find(each => each.content !== 'none' && each.position === 'absolute');
  if (!style || !(style.opacity === '0' || (isTransparent(style.backgroundColor) && style.backgroundImage === 'none'))) return null;
  const card = guardNode(element.offsetParent);
  if (!card || card === page.body || (!isOverlay && own.position !== 'static')) return null;
  const [width, height] = isOverlay ? AXES.map(axis => getSize(getBox(element), axis)) : [parseFloat(style.width), parseFloat(style.height)];
  return width * height >= 0.5 * card.clientWidth * card.clientHeight ? card : null;
}

// Omits text that is present only for screen readers.
const getDisplayedText = element => listLeaves(element).filter(leaf => hasMinSize(getBox(getParent(leaf)), 2, 2)).map(leaf => leaf.data).join(' ');

function getCardTitle(card) {
  const heading = card.querySelector(HEADING_SELECTOR);
  return heading ? getVisibleText(heading) : normalizeText(listLeaves(card)[0]?.data);
}
