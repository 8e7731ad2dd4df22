// Lists the elements of one frame: those that are visible and unoccluded, or all that scrolling can expose.
const GRAPHIC_TAGS = new Set(['CANVAS', 'IMG', 'VIDEO', 'OBJECT', 'EMBED', 'svg']);
const STATEFUL_ROLES = new Set(['row', 'gridcell', 'cell', 'treeitem', 'listitem']);
const MAX_ICON_SIZE = 64, MAX_INLINE_FIELD_HEIGHT = 100; // CSS pixels
const MAX_PAGE_NODES = 100000;
const MIN_FILL_RATIO = 0.6;

function listElements(isWholePage) {
  const nodes = [], cells = [], uncovered_regions = [], focused = getFocusedElement();
  const listedControls = new Set(), adjacentLabels = new Set(), widgets = new Set(), passiveNodes = [];
  const locate = (boxes, isHit, element, isContent = false) => (isWholePage
    ? findReachableBox(boxes, isHit, isContent ? getContentClipper(element) : getClipper(element)) : findClickPoint(boxes, isHit));

  function addNode(node, item) {
    nodes.push(Object.assign(item, { node: getNodeId(node), row_hash: isWholePage ? getRowHash(node) : undefined }));
    return item;
  }

  function addControl(element, context) {
    const control = describeControl(element, locate);
    if (!control) return;
    const { item, widget, labelNode } = control;
    // A combobox and the input inside it are one control: a field if the input fills it, and otherwise a select.
    const input = item.kind === 'select' && findInnerInput(element);
    if (input && !isConcealed(input) && getSize(getBox(input), 0) > MIN_FILL_RATIO * getSize(getBox(element), 0)) return;
    const owner = item.kind === 'field' && findAncestor(getParent(element), each => each.role === 'combobox', 4);
    if (owner && listedControls.has(owner) && findInnerInput(owner) === element) return;
    addNode(element, Object.assign(item, { role: context.role }));
    if (isWholePage && !['field', 'select'].includes(item.kind)) item.alternative_names = listAlternativeNames(element).filter(name => name !== item.text);
    if (isWholePage && item.kind === 'field' && !item.text) item.alternative_names = [getSectionHeading(element)].filter(Boolean);
    listedControls.add(element);
    adjacentLabels.add(labelNode);
    if (widget === element || !['field', 'select'].includes(item.kind)) return;
    widgets.add(widget);
    if (item.kind !== 'field' || isWholePage || getSize(item.box, 1) <= MAX_INLINE_FIELD_HEIGHT || isSecret(element)) return;
    for (const line of listEditorLines(widget)) {
      const area = findClickPoint([line.box], item.isHit);
      if (area && normalizeText(line.text)) addNode(line.element, { ...area, kind: 'text', text: normalizeText(line.text) });
    }
  }

  function addText(textNodes, parent, context) {
    const text = normalizeText(textNodes.map(node => node.data).join(''));
    if (!text) return;
    while (getStyle(parent).display === 'contents') parent = getParent(parent);
    const isPassive = getStyle(parent).pointerEvents === 'none';
    const isHit = top => top === parent || top === guardNode(textNodes[0].parentNode)
      || (isPassive && (containsNode(top, parent) || containsNode(getParent(parent), top))) || isUnderStretchedLink(parent, top);
    const area = isVisible(parent) && !isSecret(parent) && locate(getTextBoxes(textNodes[0], textNodes.at(-1)), isHit, parent, true);
    const kind = getRolelessOptionList() && containsNode(getRolelessOptionList(), parent) ? 'option' : 'text';
    if (area) passiveNodes.push({ item: addNode(textNodes[0], { ...area, kind, text, role: context.role }), parent, textNodes, label: context.label });
  }

  function addImage(element, box, isInControl) {
    if (!isVisible(element)) return;
    const isSmall = getSize(box, 0) <= MAX_ICON_SIZE && getSize(box, 1) <= MAX_ICON_SIZE, name = getAriaName(element) || normalizeText(element.getAttribute('title'));
    if (!isSmall) uncovered_regions.push(box);
    const isHit = top => containsNode(element, top) || top === getParent(element) || isUnderStretchedLink(element, top);
    const area = !isInControl && (isSmall || name) && locate([getBox(element)], isHit, element);
    if (area) passiveNodes.push({ item: addNode(element, { ...area, kind: isSmall ? 'icon' : 'image', text: name }), parent: element });
  }

  // An element without text may still render generated text, an icon font, a background image or an unknown shadow root.
  function addEmptyElement(element, box) {
    const style = getStyle(element), hasGeneratedContent = pseudo => /^"[^"]/.test(getStyle(element, pseudo).content);
    const isGenerated = hasGeneratedContent('::before') || hasGeneratedContent('::after'), text = isGenerated && getVisibleText(element);
    if (text) {
      const area = isVisible(element) && locate([getBox(element)], top => top === element, element);
      if (area) passiveNodes.push({ item: addNode(element, { ...area, kind: 'text', text }), parent: element, label: element.closest('label') });
      return;
    }
    const isDrawn = isGenerated || style.backgroundImage.includes('url(') || style.maskImage !== 'none' || element.textContent.trim();
    const isInteractive = style.cursor === 'pointer' || element.onclick || element.draggable;
    const isOpaque = element.localName.includes('-') && !getShadowRoot(element) && !element.firstElementChild;
    // A wrapper is empty too while a popup covers its input, and vision would name that input after the popup's text.
    if ((isDrawn || isInteractive || isOpaque) && !element.querySelector(INPUT_SELECTOR)) addImage(element, box, false);
  }

  // A cell is operated through its only input or its only content. Otherwise it is a node itself.
  function addCell(cell, content) {
    const inputs = content.filter(item => FORM_KINDS.includes(item.kind)), texts = content.map(item => item.value || item.text).filter(Boolean);
    let target = content.length === 1 ? content[0] : inputs.length === 1 && !TOGGLE_KINDS.includes(inputs[0].kind) ? inputs[0] : null;
    const area = !target && isVisible(cell) && locate([getBox(cell)], createHitPredicate(cell, cell), cell);
    if (area) target = addNode(cell, { ...area, kind: 'cell', text: getVisibleText(cell).slice(0, 200).toWellFormed() });
    const position = isWholePage && target && getCellPosition(cell);
    if (position) cells.push({ ...position, node_id: target.node, texts });
  }

  // `context` has what the ancestors imply: `isInControl`, the enclosing `label`, and the `role` of a heading or header.
  function visitElement(element, context) {
    const tag = element.tagName;
    if (IGNORED_TAGS.has(tag) || (isWholePage && (element.inert || nodes.length >= MAX_PAGE_NODES))) return;
    const fullBox = getBox(element), box = isWholePage ? hasMinSize(fullBox, 1.5, 1.5) && fullBox : clipToViewport(fullBox);
    if (!box && tag === 'TR') return; // long tables are the usual large page, and no content overflows a row
    const kind = getKind(element), role = element.getAttribute('role'), firstIndex = nodes.length;
    if (kind === 'field') isSecret(element);
    if (kind && (box || mayHaveWidget(element, kind, fullBox))) addControl(element, context);
    if (tag === 'TEXTAREA' || isFrame(element) || (tag === 'SELECT' && !isListBox(element) && !element.matches(':open'))) {
      // Their children are not rendered.
    } else if (box && GRAPHIC_TAGS.has(tag)) addImage(element, box, context.isInControl || Boolean(kind));
    else {
      if (kind && !(kind === 'field' && getSize(fullBox, 1) > MAX_INLINE_FIELD_HEIGHT)) context = { ...context, isInControl: true };
      if (tag === 'LABEL') context = { ...context, label: element };
      if (role === 'heading' || /^H[1-6]$/.test(tag)) context = { ...context, role: 'heading' };
      if (role === 'columnheader' || tag === 'TH') context = { ...context, role: 'columnheader' };
      const isReadable = !context.isInControl && (box || !hasMinSize(fullBox, 0.01, 0.01) || element === page.body);
      let textNodes = [];
      for (const child of [...getChildren(element), null]) {
        if (child?.nodeType === TEXT_NODE) textNodes.push(child);
        else if (child?.nodeType !== COMMENT_NODE) {
          if (isReadable && textNodes.length) addText(textNodes, element, context);
          textNodes = [];
          if (child?.nodeType === ELEMENT_NODE) visitElement(child, context);
        }
      }
      if (box && !context.isInControl && nodes.length === firstIndex && !normalizeText(element.textContent)) addEmptyElement(element, box);
      if (isWholePage ? box && !kind && isCell(element) : element === state.targetCell) addCell(element, nodes.slice(firstIndex));
    }
    if (nodes.length > firstIndex) applyContainerStates(element, kind, role, firstIndex);
  }

  // A row, cell or tree item is not listed itself, so its first text shows its states.
  function applyContainerStates(element, kind, role, firstIndex) {
    const getItem = () => (!kind && nodes.slice(firstIndex, firstIndex + 4).find(item => item.kind === 'text')) || nodes[firstIndex];
    if (element === focused && (kind ? listedControls.has(element) : nodes.length - firstIndex <= 3 && element !== page.body)) getItem().focused = true;
    if (kind || !(STATEFUL_ROLES.has(role) || element.tagName === 'TR' || element.tagName === 'TD')) return;
    if (element.ariaSelected === 'true') getItem().selected = true;
    if (element.ariaExpanded === 'true') getItem().expanded = true;
  }

  if (page.documentElement) visitElement(page.documentElement, {});
  // A control's line already has its label, and a widget's line its value.
  const duplicates = new Set(passiveNodes.filter(({ item, parent, textNodes, label }) => listedControls.has(label?.control)
    || textNodes?.some(node => adjacentLabels.has(node))
    || (widgets.size && (item.kind === 'text' || !item.text) && isWidgetContent(parent, widgets))).map(({ item }) => item));
  // Position decides the label of an unlabeled control, but only among the texts of its own layer.
  if (nodes.some(item => FORM_KINDS.includes(item.kind) && !item.has_label)) {
    for (const item of nodes) {
      const layer = getLayer(getParent(guardNode(getDomNode(item.node))) ?? page.documentElement);
      if (layer) item.layer = getNodeId(layer);
    }
  }
  return { nodes: nodes.filter(item => !duplicates.has(item)), cells, uncovered_regions };
}

// True if a control whose own box is not visible may be operated through a label or a widget.
function mayHaveWidget(element, kind, box) {
  if (getLabels(element).length) return true;
  if (kind === 'link') return !hasMinSize(box, 2, 2) && box[1] > 0 && !element.firstElementChild;
  return element.tagName === 'TEXTAREA' || Boolean(element.editContext) || (element.tagName === 'INPUT' && !hasMinSize(box, 2, 2));
}

// Returns the text input that lies within the box of `combobox`, as opposed to one in its popup.
function findInnerInput(combobox) {
  const input = guardNode(combobox.querySelector('input:not([type=hidden], [readonly])'));
  return input && AXES.every(axis => overlapsOnAxis(getBox(input), getBox(combobox), axis)) ? input : null;
}

function isWidgetContent(element, widgets) {
  return widgets.has(findAncestor(element, each => widgets.has(each) || each.matches('[role=listbox], [role=dialog], [role=tooltip], [role=alert]'), 10));
}

function isUnderStretchedLink(element, top) {
  const card = getStretchedCard(top);
  return Boolean(card) && containsNode(card, element);
}

function readElements() {
  const { nodes, uncovered_regions } = listElements(false);
  state.nodes = nodes;
  // The caller searches each document once for closed shadow roots that `attachShadow` did not create.
  const is_new_document = !state.isDocumentReported && page.readyState !== 'loading';
  state.isDocumentReported ||= is_new_document;
  return { nodes, uncovered_regions, scroll_position: page.documentElement && getScrollPosition(), is_new_document };
}

function readPage() {
  const { nodes, cells } = listElements(true);
  return { nodes, cells };
}

// Returns [text, box] for each visible word of a text in the last `readElements` result, relative to the corner of its box.
function readWords(nodeId) {
  const item = state.nodes?.find(each => each.node === nodeId), node = getDomNode(nodeId);
  if (!item || !node?.isConnected) return null;
  const textNodes = [], walker = page.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = state.range ??= page.createRange();
  while (walker.nextNode()) textNodes.push(walker.currentNode);
  for (let each = node; each?.nodeType === TEXT_NODE || each?.nodeType === COMMENT_NODE; each = each.nextSibling) if (each.nodeType === TEXT_NODE) textNodes.push(each);
  const findPosition = offset => [textNodes.find(each => offset < each.length || (offset -= each.length, false)), offset];
  return [...textNodes.map(each => each.data).join('').slice(0, MAX_VALUE_LENGTH).matchAll(/\S+/g)].flatMap(({ 0: word, index }) => {
    const [lastNode, lastOffset] = findPosition(index + word.length - 1);
    range.setStart(...findPosition(index));
    range.setEnd(lastNode, lastOffset + 1);
    const box = clipToViewport(getBoxes(range)[0] ?? [0, 0, 0, 0]), top = box && getElementAt(...getCenter(box));
    return top && item.isHit(top) ? [[word.toWellFormed(), box.map((edge, side) => edge - item.box[side % 2])]] : [];
  });
}

// Makes hit_test.js block the next press unless it hits this node of the last `readElements` result.
function armHitTest(nodeId) {
  const item = state.nodes?.find(each => each.node === nodeId), hitTest = window[Symbol.for('clicksight.hitTest')];
  const isHit = (x, y) => { const top = getElementAt(x, y); return top && item.isHit(top); };
  if (!item || !hitTest || !isHit(...item.point)) return false;
  hitTest.arm(isHit);
  return true;
}

// Maps `inner`, the child frame's `readElements` result, into this frame. With null, vision parses the frame.
function mapFrameElements(frame, inner) {
  const frameBox = clipToViewport(getBox(frame));
  if (!frameBox || !isVisible(frame)) return null;
  if (!inner) return { nodes: [], uncovered_regions: [frameBox] };
  const transform = getFrameTransform(frame), [width, height] = getViewportSize();
  const nodes = inner.nodes.map(item => ({ ...item, box: transform(item.box), point: transform(item.point) }));
  const isMainArea = getSize(frameBox, 0) * getSize(frameBox, 1) >= MIN_MAIN_AREA_RATIO * width * height;
  return {
    nodes: nodes.filter(item => getElementAt(...item.point) === frame), uncovered_regions: inner.uncovered_regions.map(transform),
    scroll_position: isMainArea ? inner.scroll_position : null,
  };
}

// Maps `inner`, the child frame's `readPage` result, into this frame. Returns null if the frame is hidden.
function mapFramePage(frame, inner) {
  const frameBox = getBox(frame), locate = box => findReachableBox([box], top => top === frame, getClipper(frame));
  if (!isVisible(frame) || findAncestor(frame, each => each.inert) || !locate(frameBox)) return null;
  const transform = getFrameTransform(frame);
  const nodes = (inner?.nodes ?? []).map(item => ({ ...item, box: transform(item.box), point: transform(item.point), scroller: item.scroller ?? getNodeId(frame) }));
  return { nodes: nodes.filter(({ box }) => !AXES.every(axis => overlapsOnAxis(box, frameBox, axis)) || locate(box)), cells: inner?.cells ?? [] };
}
