// The displayed text of nodes, and the names of controls.
const FORM_KINDS = ['field', 'select', 'checkbox', 'radio', 'switch', 'slider'];
const INPUT_SELECTOR = 'input:not([type=hidden], [type=submit], [type=button], [type=reset], [aria-hidden=true]), select, textarea:not([aria-hidden=true]), '
  + '[contenteditable]:not([contenteditable=false]), [role=textbox], [role=combobox], [role=slider]';
const HEADING_SELECTOR = 'h1, h2, h3, h4, h5, h6, [role=heading]';
const MAX_LABEL_LENGTH = 80, MAX_GROUP_DEPTH = 10, MAX_GROUP_SIZE = 200; // characters, ancestors, elements
const MIN_PART_GAP = 24; // CSS pixels

const hasWord = text => /[\p{L}\p{N}]/u.test(text);
const trimLabel = text => normalizeText(text).replace(/[\s:：*]+$/, '');

// Returns the words that `::before` or `::after` displays. A single Latin letter is taken for an icon font's glyph.
function getPseudoText(element, pseudo) {
  const style = getStyle(element, pseudo);
  if (!style.content.includes('"') || style.display === 'none' || style.visibility === 'hidden' || style.opacity === '0') return '';
  const strings = style.content.matchAll(/[\w-]+\((?:"(?:[^"\\]|\\.)*"|[^)])*\)|\/.*|"((?:[^"\\]|\\.)*)"/g);
  const unescape = (_, hex, character) => character ?? String.fromCodePoint(parseInt(hex, 16));
  const text = [...strings].map(match => match[1] ?? '').join('').replace(/\\(?:([\da-f]{1,6}) ?|(.))/g, unescape);
  return hasWord(text) && !/^[a-z]$/i.test(text) ? text : '';
}

function collectText(node, includesPseudo) {
  if (node.nodeType === TEXT_NODE) return node.data;
  if (node.nodeType !== ELEMENT_NODE || IGNORED_TAGS.has(node.tagName) || node.matches('input, select, textarea')) return '';
  const { display, visibility, webkitTextSecurity } = getStyle(node);
  if (display === 'none' || visibility === 'hidden' || webkitTextSecurity !== 'none') return '';
  let text = getChildren(node).map(child => collectText(child, includesPseudo)).join('');
  if (includesPseudo) text = getPseudoText(node, '::before') + text + getPseudoText(node, '::after');
  return display === 'inline' && node.tagName !== 'BR' ? text : ` ${text} `;
}

// Generated content is read only in the absence of other words, because its styles are slow to compute.
function getVisibleText(element) {
  const text = normalizeText(collectText(element, false));
  return hasWord(text) ? text : normalizeText(collectText(element, true));
}

// Returns the displayed text nodes under `root`, and the elements that satisfy `isLeaf`, in document order.
function listLeaves(root, isLeaf = () => false) {
  return getChildren(root).flatMap(child => {
    if (child.nodeType === TEXT_NODE) return normalizeText(child.data) ? [child] : [];
    if (child.nodeType !== ELEMENT_NODE || IGNORED_TAGS.has(child.tagName)) return [];
    if (isLeaf(child)) return [child];
    const style = getStyle(child);
    const isHidden = style.display === 'none' || style.visibility === 'hidden' || style.opacity === '0' || style.webkitTextSecurity !== 'none';
    return isHidden || child.matches('select, textarea') ? [] : listLeaves(child, isLeaf);
  });
}

// `element.labels` scans the whole document for each element, which is quadratic on a long form.
const indexLabels = memoize(root => Map.groupBy(selectAll(root, 'label'), label => label.control));
const getLabels = element => ('labels' in element && indexLabels(guardNode(element.getRootNode())).get(element)) || [];
const getLabelText = element => trimLabel(getLabels(element).map(label => getVisibleText(label) || getGraphicName(label)).join(' '));

// A select widget may cite its own value among its labels, which `excludesContent` omits.
function getAriaName(element, excludesContent = false) {
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
  const labels = ids.map(id => guardNode(guardNode(element.getRootNode()).getElementById?.(id)))
    .filter(label => label && label !== element && !(excludesContent && containsNode(element, label)));
  return normalizeText(labels.map(label => getVisibleText(label) || label.getAttribute('aria-label')).join(' '))
    || normalizeText(element.getAttribute('aria-label') ?? element.getAttribute('alt'));
}

// A widget that replaces a native control follows it in the document, and the label still refers to the hidden original.
function getReplacedControlLabel(element) {
  const getOriginal = node => [node.previousElementSibling, node.nextElementSibling].map(guardNode)
    .find((sibling, index) => sibling?.matches(index ? 'input[aria-hidden=true]' : 'select, textarea, input') && isConcealed(sibling));
  const wrapper = findAncestor(element, getOriginal, 4);
  return wrapper && (wrapper === element || countInputs(wrapper) <= 1) ? getLabelText(getOriginal(wrapper)) : '';
}

function getName(element, kind) {
  if (FORM_KINDS.includes(kind)) {
    const isInput = kind === 'field' || kind === 'select';
    return getLabelText(element) || trimLabel(getAriaName(element, isInput))
      || (isInput ? getReplacedControlLabel(element) : getVisibleText(element)) || normalizeText(element.title);
  }
  if (element.tagName === 'INPUT') {
    const defaultName = { submit: 'Submit', reset: 'Reset', file: 'Choose File' }[element.type];
    return (element.type === 'file' ? getLabelText(element) : normalizeText(element.value)) || getAriaName(element) || defaultName || '';
  }
  if (element.tagName === 'OPTION') return normalizeText(element.label);
  // Visible text has priority, unless it is only a symbol.
  const text = getVisibleText(element);
  if (hasWord(text)) return text;
  return getAriaName(element) || text || normalizeText(element.title) || getGraphicName(element);
}

// Returns the name of the image or icon inside `element`.
function getGraphicName(element) {
  const inner = guardNode(element.querySelector(':is([alt], [aria-label], [title], svg > title):not(input, select, textarea)'));
  return inner ? getAriaName(inner) || normalizeText(inner.title ?? inner.textContent) : '';
}

// Returns the other names of a control: its ARIA name, and each text that stands apart inside it, such as a title
// above a description, or a command beside its shortcut or badge. "Delete" is not a name of "Delete all".
function listAlternativeNames(element) {
  const leaves = element.firstElementChild && isSmallGroup(element) ? listLeaves(element) : [];
  const getBlock = leaf => findAncestor(getParent(leaf), each => each === element || getStyle(each).display !== 'inline');
  const parts = [...Map.groupBy(leaves, getBlock).values()].map(textNodes => ({
    text: normalizeText(textNodes.map(node => node.data).join('')), box: getTextBoxes(textNodes[0])[0], lastBox: getTextBoxes(textNodes.at(-1)).at(-1),
  })).filter(part => part.box && part.lastBox);
  const areApart = (a, b) => !a || !b || [a, b].some(part => !/\p{L}/u.test(part.text)) || !overlapsOnAxis(a.lastBox, b.box, 1) || b.box[0] - a.lastBox[2] >= MIN_PART_GAP;
  const names = parts.length < 2 ? [] : parts.filter((part, index) => /\p{L}/u.test(part.text)
    && (part.text.includes(' ') || (areApart(parts[index - 1], part) && areApart(part, parts[index + 1]))));
  return [getAriaName(element), ...names.map(part => part.text)].filter(Boolean);
}

const listHeadings = memoize(element => selectAll(element, HEADING_SELECTOR).filter(isVisible));

// Returns the text of the heading of the section that contains `input`.
function getSectionHeading(input) {
  const findHeading = section => listHeadings(section).findLast(heading => heading.compareDocumentPosition(input) & Node.DOCUMENT_POSITION_FOLLOWING);
  const section = findAncestor(getParent(input), each => !isSmallGroup(each) || findHeading(each), MAX_GROUP_DEPTH);
  return section && isSmallGroup(section) ? getVisibleText(findHeading(section)) : '';
}

const countInputs = memoize(element => element.querySelectorAll(INPUT_SELECTOR).length);
const isSmallGroup = memoize(element => element.getElementsByTagName('*').length <= MAX_GROUP_SIZE);

// Returns the inputs under `root` and the text nodes that could label them, in document order.
const listFormLeaves = memoize(root => listLeaves(root, element => element.matches(`${INPUT_SELECTOR}, ${HEADING_SELECTOR}, button, a[href]`))
  .filter(leaf => (leaf.nodeType === TEXT_NODE ? /\p{L}/u.test(leaf.data) : leaf.matches(INPUT_SELECTOR))));

// Returns the text node that the document's structure assigns to the unlabeled `input`, or null to let position decide.
// Position alone gives a caption below one input to the next input. `widget` is `input` or the box that displays it.
function findAdjacentLabel(input, widget) {
  const row = findAncestor(widget, each => each.matches(ROW_SELECTOR), MAX_GROUP_DEPTH);
  if (row && listCells(row).length > 2) return null; // the other cells are data
  let group = widget, parent = getParent(group), depth = 0;
  for (; parent && parent !== page.body && countInputs(parent) <= 1 && depth < MAX_GROUP_DEPTH; depth++) [group, parent] = [parent, getParent(parent)];
  const isCaption = leaf => leaf?.nodeType === TEXT_NODE && leaf.data.trim().length <= MAX_LABEL_LENGTH && !containsNode(widget, leaf)
    && !findAncestor(getParent(leaf), each => each.control, 3);
  const leaves = group !== widget && isSmallGroup(group) ? listFormLeaves(group) : [], captions = leaves.filter(isCaption);
  const labels = captions.filter(leaf => findAncestor(getParent(leaf), each => each.tagName === 'LABEL', 2));
  if (labels.length === 1) return labels[0];
  if (!parent || countInputs(parent) < 2) return null;
  const siblings = isSmallGroup(parent) ? listFormLeaves(parent) : [];
  const pattern = siblings.map(leaf => (leaf.nodeType === TEXT_NODE ? 'T' : 'I')).join('');
  const following = siblings.includes(input) && siblings[siblings.indexOf(input) + 1];
  if (/^(IT)+$/.test(pattern) && isCaption(following)) return following;
  if (!captions.length || captions.length > 2) return null;
  if (leaves.indexOf(captions[0]) < leaves.indexOf(input)) return captions[0];
  // Text after the input is only a unit or a hint if each group has its label in front of it.
  return pattern.startsWith('T') && /IT{2,}I/.test(pattern) ? null : captions[0];
}
