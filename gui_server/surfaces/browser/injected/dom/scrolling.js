// The scroll position, and scrolling a node into view.
const MAX_ROW_HEIGHT = 150; // CSS pixels
const MIN_MAIN_AREA_RATIO = 0.2;

// Returns the position of the document, or if it does not scroll, of the largest scroll container.
function getScrollPosition() {
  const [width, height] = getViewportSize(), getArea = ({ box }) => getSize(box, 0) * getSize(box, 1);
  let port = getScrollport(DOCUMENT);
  if (!port.scrolls.includes(true) || (port.element.querySelector(':modal') && !isExposed(DOCUMENT))) {
    const tops = SAMPLE_POINTS.slice(0, 3).map(([u, v]) => getElementAt(u * width, v * height)).filter(Boolean);
    port = tops.flatMap(top => listClippers(getContentClipper(top))).map(getScrollport)
      .filter(each => each.scrolls.includes(true) && getArea(each) >= MIN_MAIN_AREA_RATIO * width * height)
      .sort((a, b) => b.scrolls[1] - a.scrolls[1] || getArea(b) - getArea(a))[0];
  }
  if (!port) return null;
  const [x, y] = AXES.map(axis => Math.round(Math.max(0, port.box[axis] - port.extent[axis])));
  return { x, y, width: port.size[0], height: port.size[1] };
}

const getRowElement = memoize(element => {
  const parent = getParent(element);
  return parent && !element.matches('tr, li, [role=row]') && getSize(getBox(parent), 1) <= MAX_ROW_HEIGHT ? getRowElement(parent) : element;
});

// A hash of the text of the row that contains `node`. It changes when a list recycles the node for another record.
const getRowHash = node => hashTextContent(getRowElement(node.nodeType === TEXT_NODE ? getParent(node) : node));
const hashTextContent = memoize(element => [...element.textContent.slice(0, 300)].reduce((hash, character) => (hash * 31 + character.codePointAt(0)) | 0, 0));

// Centers `getCurrentBox()` in each container that does not show it completely, or with `isForced` in all of them.
function scrollBoxIntoView(getCurrentBox, clipper, isForced) {
  for (const each of listClippers(clipper)) {
    const port = getScrollport(each), box = getCurrentBox();
    const [left, top] = AXES.map(axis => {
      const isInside = box[axis] >= port.box[axis] && box[axis + 2] <= port.box[axis + 2];
      return port.scrolls[axis] && (isForced || !isInside) ? getCenter(box)[axis] - getCenter(port.box)[axis] : 0;
    });
    if (left || top) port.element.scrollBy({ left, top, behavior: 'instant' });
  }
  clearCaches();
}

// Scrolls to a node of a `readPage` result. Returns its box, or null if the node is gone or is in another document.
function scrollToNode(nodeId) {
  const node = guardNode(getDomNode(nodeId));
  if (!node?.isConnected) return null;
  const isText = node.nodeType === TEXT_NODE, element = isText ? getParent(node) : getOperatedElement(node);
  const getCurrentBox = () => (isText && getTextBoxes(node).find(box => hasMinSize(box, 1, 1))) || getBox(element);
  const clipper = isText ? getContentClipper(element) : getClipper(element);
  state.targetCell = !isText && isCell(node) ? node : null;
  scrollBoxIntoView(getCurrentBox, clipper, false);
  const top = getElementAt(...getCenter(getCurrentBox()));
  if (!top || !containsNode(element, top)) scrollBoxIntoView(getCurrentBox, clipper, true);
  return getCurrentBox();
}

// Scrolls to `innerBox` of the document in `frame`, and returns that box in this document.
function scrollToFrameBox(frame, innerBox) {
  const getCurrentBox = () => getFrameTransform(frame)(innerBox);
  scrollBoxIntoView(getCurrentBox, getClipper(frame), false);
  if (getElementAt(...getCenter(getCurrentBox())) !== frame) scrollBoxIntoView(getCurrentBox, getClipper(frame), true);
  return getCurrentBox();
}

function readRowHash(nodeId) {
  const node = guardNode(getDomNode(nodeId));
  return node?.isConnected ? getRowHash(node) : null;
}
