// Where a node can be clicked, now or after scrolling. Boxes are [x1, y1, x2, y2] in CSS pixels of the viewport.
const SAMPLE_POINTS = [[0.5, 0.5], [0.2, 0.5], [0.8, 0.5], [0.5, 0.2], [0.5, 0.8], [0.07, 0.2], [0.93, 0.8]];
const AXES = [0, 1];
const MIN_OVERLAY_Z_INDEX = 5; // a floating label has a lower one
// The two roots of a chain of clipping ancestors: the scrolling document, and the viewport for fixed elements.
const DOCUMENT = Symbol('document'), VIEWPORT = Symbol('viewport');

const convertRect = ({ left, top, right, bottom }) => [left, top, right, bottom];
const getBox = element => convertRect(element.getBoundingClientRect());
const getBoxes = elementOrRange => [...elementOrRange.getClientRects()].map(convertRect);
const getSize = (box, axis) => box[axis + 2] - box[axis];
const getCenter = box => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
const overlapsOnAxis = (a, b, axis) => Math.min(a[axis + 2], b[axis + 2]) - Math.max(a[axis], b[axis]) > 1;
const hasMinSize = (box, width, height) => getSize(box, 0) >= width && getSize(box, 1) >= height;

function getTextBoxes(first, last = first) {
  const range = state.range ??= page.createRange(); // reused, because the document updates every live range
  range.setStartBefore(first);
  range.setEndAfter(last);
  return getBoxes(range);
}

const getViewportSize = memoize(() => [innerWidth, innerHeight]);
function clipToViewport([left, top, right, bottom]) {
  const [width, height] = getViewportSize();
  const box = [Math.max(left, 0), Math.max(top, 0), Math.min(right, width), Math.min(bottom, height)];
  return box[2] - box[0] > 1 && box[3] - box[1] > 1 ? box : null;
}

// Returns the first box and point whose topmost element satisfies `isHit`.
function findClickPoint(boxes, isHit) {
  for (const box of boxes.map(clipToViewport).filter(Boolean)) {
    for (const [u, v] of SAMPLE_POINTS) {
      // The pointer goes to a whole pixel, which near an edge can be outside the element.
      const point = [box[0] + u * getSize(box, 0), box[1] + v * getSize(box, 1)].map(Math.floor);
      const top = getElementAt(...point);
      if (top && isHit(top, point)) return { box, point, isHit };
    }
  }
  return null;
}

// The body's overflow applies to the viewport unless the root element has its own.
const getViewportOverflowSource = memoize(() => (getStyle(page.documentElement).overflow === 'visible' && page.body) || page.documentElement);

function isContainingBlock(element, position) {
  const style = getStyle(element);
  return (position === 'absolute' && style.position !== 'static') || style.transform !== 'none' || style.translate !== 'none'
    || style.filter !== 'none' || /paint|layout|strict|content/.test(style.contain) || style.willChange.includes('transform');
}

// Returns what clips the content of `element`: itself, an ancestor, DOCUMENT or VIEWPORT.
const getContentClipper = memoize(element => {
  const { overflow, display } = getStyle(element);
  const clipsContent = overflow !== 'visible' && !['inline', 'contents', 'table-row'].includes(display);
  return clipsContent && element !== page.documentElement && element !== getViewportOverflowSource() ? element : getClipper(element);
});

// Returns what clips the box of `element`. A positioned element escapes the ancestors below its containing block.
const getClipper = memoize(element => {
  const { position } = getStyle(element);
  let parent = getParent(element);
  if (position === 'fixed' || position === 'absolute') {
    parent = element.matches(':modal, :popover-open') ? null : findAncestor(parent, each => isContainingBlock(each, position));
  }
  return parent ? getContentClipper(parent) : position === 'fixed' ? VIEWPORT : DOCUMENT;
});

function listClippers(clipper) {
  return typeof clipper === 'symbol' ? [clipper] : [clipper, ...listClippers(getClipper(clipper))];
}

// Returns a clipper's visible `box`, the `extent` of its content, and per axis whether it clips and a user can scroll it.
const getScrollport = memoize(clipper => {
  const isRoot = typeof clipper === 'symbol', element = isRoot ? page.scrollingElement ?? page.documentElement : clipper;
  const style = getStyle(isRoot ? getViewportOverflowSource() : element), overflow = [style.overflowX, style.overflowY];
  const box = isRoot ? [0, 0, ...getViewportSize()] : getBox(element);
  const offset = [element.scrollLeft, element.scrollTop], size = [element.scrollWidth, element.scrollHeight];
  const clientSize = [element.clientWidth, element.clientHeight];
  const isReversed = [style.direction === 'rtl', !isRoot && style.flexDirection === 'column-reverse'];
  const start = AXES.map(axis => (isReversed[axis] || offset[axis] < 0 ? box[axis + 2] - size[axis] : box[axis]) - offset[axis]);
  return {
    element, box, offset, size, extent: [...start, start[0] + size[0], start[1] + size[1]],
    clips: overflow.map(value => isRoot || value !== 'visible'),
    scrolls: AXES.map(axis => clipper !== VIEWPORT && !['hidden', 'clip'].includes(overflow[axis])
      && (isRoot || overflow[axis] !== 'visible') && size[axis] > clientSize[axis] + 1),
  };
});

// False if a modal dialog or a backdrop covers the whole scroll container.
const isExposed = memoize(clipper => Boolean(findClickPoint([getScrollport(clipper).box], top => (clipper === DOCUMENT
  ? !page.querySelector(':modal') && listClippers(getClipper(top)).at(-1) === DOCUMENT : containsNode(clipper, top)))));

// As `findClickPoint`, but also accepts a box that scrolling would expose. `clipper` is what clips the boxes.
// `scroller` in the result is the node id of the innermost element that scrolls the box vertically.
function findReachableBox(boxes, isHit, clipper) {
  const clippers = listClippers(clipper), scroller = clippers.find(each => getScrollport(each).scrolls[1]);
  const box = boxes.find(each => hasMinSize(each, 1.5, 1.5) && isReachable(each, isHit, clippers, scroller));
  return box ? { box, point: getCenter(box), scroller: scroller && scroller !== DOCUMENT ? getNodeId(scroller) : undefined } : null;
}

function isReachable(originalBox, isHit, clippers, scroller) {
  const box = [...originalBox];
  let outermostScrolled = null;
  for (const clipper of clippers) {
    const port = getScrollport(clipper);
    for (const axis of AXES.filter(each => port.clips[each])) {
      if (overlapsOnAxis(box, port.box, axis)) {
        [box[axis], box[axis + 2]] = [Math.max(box[axis], port.box[axis]), Math.min(box[axis + 2], port.box[axis + 2])];
      } else if (port.scrolls[axis] && overlapsOnAxis(box, port.extent, axis) && getSize(port.box, axis) > 1) {
        [box[axis], box[axis + 2], outermostScrolled] = [port.box[axis], port.box[axis + 2], clipper];
      } else return false;
    }
  }
  if (outermostScrolled) return isExposed(outermostScrolled);
  if (findClickPoint([box], isHit)) return true;
  // Scrolling moves content out from under a sticky header or a fixed banner.
  const overlay = scroller && findAncestor(getElementAt(...getCenter(box)), each => /fixed|sticky/.test(getStyle(each).position));
  return Boolean(overlay) && (scroller === DOCUMENT ? true : !containsNode(overlay, scroller)) && isExposed(scroller);
}

// Returns the popup, dialog or other overlay that contains `element`, or null.
const getLayer = memoize(element => {
  const { position, zIndex } = getStyle(element);
  const isOverlay = position === 'fixed' || (position === 'absolute' && Number(zIndex) >= MIN_OVERLAY_Z_INDEX)
    || element.matches('dialog, :popover-open, [role=dialog], [role=listbox], [role=menu], [role=tooltip]');
  return isOverlay ? element : getParent(element) && getLayer(getParent(element));
});

// Returns the function that maps a box or a point of the document in `frame` to this document.
function getFrameTransform(frame) {
  const box = getBox(frame), style = getStyle(frame), zoom = getSize(box, 0) / frame.offsetWidth;
  const origin = [box[0] + zoom * (frame.clientLeft + parseFloat(style.paddingLeft)), box[1] + zoom * (frame.clientTop + parseFloat(style.paddingTop))];
  return values => values.map((value, index) => origin[index % 2] + value * zoom);
}
