// Reads the box of each element passed to `setLabel`, clipped to its visible region.
const textContext = document.createElement('canvas').getContext('2d');
const getEdges = r => [r.left, r.top, r.right, r.bottom];
const intersectBoxes = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
const getArea = b => Math.max(0, b[2] - b[0]) * Math.max(0, b[3] - b[1]);

function* findTextNodes(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) yield walker.currentNode;
}

// The box derives from baseline and font size, because line height differs between fonts.
function measureTextLines(element, textNodes = findTextNodes(element)) {
  const style = getComputedStyle(element), size = parseFloat(style.fontSize);
  textContext.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  const ascent = textContext.measureText('x').fontBoundingBoxAscent;
  const range = document.createRange(), lines = [];
  const addFragment = (rect, content) => {
    const baseline = rect.top + ascent, last = lines.at(-1);
    if (last && Math.abs(last.baseline - baseline) < size / 2) {
      last.text += content;
      if (content.trim()) last.box[2] = rect.right;
    } else if (content.trim()) {
      lines.push({ baseline, text: content, box: [rect.left, baseline - 0.9 * size, rect.right, baseline + 0.24 * size] });
    }
  };
  for (const part of textNodes) {
    range.selectNodeContents(part);
    const rects = range.getClientRects();
    if (rects.length === 1) addFragment(rects[0], part.data);
    else for (let i = 0; i < part.length; i++) {
      range.setStart(part, i);
      range.setEnd(part, i + 1);
      addFragment(range.getBoundingClientRect(), part.data[i]);
    }
  }
  return lines.map(({ box, text }) => ({ box, text: (style.textTransform === 'uppercase' ? text.toUpperCase() : text).trim() }));
}

// A native control's text has no DOM node, so its box is computed from font metrics and padding.
function measureControlText(element) {
  const style = getComputedStyle(element), size = parseFloat(style.fontSize), rect = element.getBoundingClientRect();
  const text = element.type === 'password' ? '•'.repeat(element.value.length) : element.value || element.placeholder;
  if (!text) return [];
  textContext.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  const { width, fontBoundingBoxAscent: ascent, fontBoundingBoxDescent: descent } = textContext.measureText(text);
  const indent = element.tagName === 'SELECT' && style.appearance !== 'none' ? 4 : 0;
  const left = rect.left + element.clientLeft + parseFloat(style.paddingLeft) + indent, baseline = (rect.top + rect.bottom + ascent - descent) / 2;
  const right = Math.min(left + width, rect.right - parseFloat(style.paddingRight) - 1);
  return [{ kind: 'text', text: right < left + width ? null : text, box: [left, baseline - 0.9 * size, right, baseline + 0.24 * size] }];
}

function measureShape(element) {
  const [x1, y1, x2, y2] = getEdges(element.getBoundingClientRect());
  if (element.tagName !== 'g') return [x1, y1, x2, y2];
  // The bounding box excludes the stroke width, and a horizontal line has zero height.
  const dx = Math.max(1, (9 - (x2 - x1)) / 2), dy = Math.max(1, (9 - (y2 - y1)) / 2);
  return intersectBoxes([x1 - dx, y1 - dy, x2 + dx, y2 + dy], getEdges(element.parentNode.getBoundingClientRect()));
}

function clipToVisible(box, element, occluders) {
  box = intersectBoxes(box, [0, 0, innerWidth, innerHeight]);
  for (let parent = element.parentElement; parent; parent = parent.parentElement) {
    if (parent.style.overflow === 'hidden') box = intersectBoxes(box, getEdges(parent.getBoundingClientRect()));
  }
  for (const occluder of occluders) {
    const isAbove = element.compareDocumentPosition(occluder) === Node.DOCUMENT_POSITION_FOLLOWING;
    const occluderBox = getEdges(occluder.getBoundingClientRect());
    if (!isAbove || !getArea(intersectBoxes(box, occluderBox))) continue;
    const remainders = [[box[0], box[1], occluderBox[0], box[3]], [occluderBox[2], box[1], box[2], box[3]], [box[0], box[1], box[2], occluderBox[1]], [box[0], occluderBox[3], box[2], box[3]]];
    box = remainders.reduce((a, b) => (getArea(b) > getArea(a) ? b : a));
  }
  return box;
}

// A control that is drawn at half opacity or less counts as disabled.
function readControlData(element, kind) {
  let control = {}, opacity = 1;
  for (let ancestor = element; ancestor; ancestor = ancestor.parentElement) {
    control = { ...ancestor.dataset.kind === 'button' && { role: 'button' }, ...ancestor.controlData, ...control };
    opacity *= parseFloat(ancestor.style.opacity || 1);
  }
  const focused = kind !== 'text' && (element.labelData.focused || element === document.activeElement);
  return { role: kind === 'icon' ? '' : control.role ?? '', disabled: opacity <= 0.5, selected: (kind === 'text' || control.role === 'button') && !!control.selected, focused };
}

function readLabels() {
  const occluders = [...document.querySelectorAll('.floating')], labels = [];
  for (const element of document.querySelectorAll('[data-kind]')) {
    const kind = element.dataset.kind;
    if (element.getBoundingClientRect().top > innerHeight) continue;
    for (const unclipped of kind === 'text' ? measureTextLines(element) : [{ box: measureShape(element), ...element.labelData }, ...element.labelData.native ? measureControlText(element) : []]) {
      const box = clipToVisible(unclipped.box, element, occluders), visibleRatio = getArea(box) / getArea(unclipped.box);
      if (!(visibleRatio > 0) || box[3] - box[1] < 0.5 * (unclipped.box[3] - unclipped.box[1]) || (visibleRatio < 0.5 && box[2] - box[0] < 8)) continue;
      labels.push({
        kind: unclipped.kind ?? kind, box: box.map(v => Math.round(v * devicePixelRatio * 10) / 10),
        text: visibleRatio > 0.97 ? unclipped.text ?? null : null, checked: unclipped.checked ?? null,
        ...readControlData(element, unclipped.kind ?? kind),
      });
    }
  }
  return labels;
}

function readContainers() {
  const occluders = [...document.querySelectorAll('.floating')];
  return [...document.querySelectorAll('[data-container], tr')].flatMap(element => {
    const box = clipToVisible(getEdges(element.getBoundingClientRect()), element, occluders);
    return getArea(box) ? [{ kind: element.dataset.container ?? 'row', box: box.map(v => Math.round(v * devicePixelRatio)) }] : [];
  });
}

async function renderScene(scene, seed) {
  drawScreen(scene, seed);
  await Promise.allSettled([...document.querySelectorAll('image')].map(image => image.decode()));
  // Antialiasing differs if a frame was painted before the capture, so always wait for one.
  await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  return JSON.stringify([readLabels(), readContainers()]);
}
