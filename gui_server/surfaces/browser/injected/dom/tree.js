// The flat tree (open and closed shadow roots, and slots) and node ids.
// reading/scripts.py concatenates the files of this directory into one function scope, with this file first.
const state = window[Symbol.for('clicksight')] ??= {};
Object.assign(state, { prefix: Math.random().toString(36).slice(2), nextIndex: 0, nodeIds: new WeakMap(), nodeRefs: new Map(), pruneSize: 10000 });
const closedRoots = window[Symbol.for('clicksight.closedRoots')] ??= new WeakMap();
const ELEMENT_NODE = 1, TEXT_NODE = 3, COMMENT_NODE = 8;
const IGNORED_TAGS = new Set(['SCRIPT', 'STYLE', 'NOSCRIPT', 'TEMPLATE', 'HEAD', 'title', 'desc', 'defs', 'style']);

// A named control shadows any property of its form, and a named form or image shadows any property of the document.
// Forms and the document are therefore accessed through a proxy that reads from the prototype. Every function that
// can return a form must pass it through `guardNode`, so that nodes stay comparable.
const proxyByNode = new WeakMap(), nodeByProxy = new WeakMap();
function guardNode(node) {
  if (!(node instanceof HTMLFormElement || node === document) || nodeByProxy.has(node)) return node;
  if (!proxyByNode.has(node)) {
    const prototype = Object.getPrototypeOf(node);
    const proxy = new Proxy(Object.create(prototype), {
      get(_, key) {
        const value = Reflect.get(prototype, key, node);
        return typeof value === 'function' ? (...args) => guardNode(value.apply(node, args)) : guardNode(value);
      },
    });
    proxyByNode.set(node, proxy);
    nodeByProxy.set(proxy, node);
  }
  return proxyByNode.get(node);
}
const unguardNode = node => nodeByProxy.get(node) ?? node;
const page = guardNode(document);

// Memoized results are valid until `clearCaches`, which api.js runs around every call.
const caches = [];
const clearCaches = () => caches.forEach(cache => cache.clear());
function memoize(compute) {
  const cache = new Map();
  caches.push(cache);
  return key => {
    if (!cache.has(key)) cache.set(key, compute(key));
    return cache.get(key);
  };
}

const getStyle = (element, pseudo) => getComputedStyle(unguardNode(element), pseudo);
const getShadowRoot = element => element?.shadowRoot ?? closedRoots.get(element) ?? null;
const isVisible = element => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
const isFrame = element => element.tagName === 'IFRAME' || element.tagName === 'FRAME';
const selectAll = (root, selector) => [...root.querySelectorAll(selector)].map(guardNode);
const normalizeText = text => (text ?? '').replace(/[\u00ad\u200b\ue000-\uf8ff]/g, '').replace(/\s+/g, ' ').trim().toWellFormed();

function getParent(node) {
  const parent = node.parentElement, closedRoot = parent && closedRoots.get(parent);
  const slot = closedRoot ? selectAll(closedRoot, 'slot').find(each => each.assignedNodes().includes(unguardNode(node))) : node.assignedSlot;
  return guardNode(slot ?? parent ?? (node.parentNode instanceof ShadowRoot ? node.parentNode.host : null));
}

function getChildren(element) {
  const slotted = element.tagName === 'SLOT' && element.assignedNodes();
  if (slotted.length) return slotted.map(guardNode);
  const children = [];
  for (let child = guardNode((getShadowRoot(element) ?? element).firstChild); child; child = guardNode(child.nextSibling)) children.push(child);
  return children;
}

// Returns `node` or its nearest ancestor that satisfies `predicate`, at most `maxDepth` levels up.
function findAncestor(node, predicate, maxDepth = Infinity) {
  for (let depth = 0; node && depth <= maxDepth; node = getParent(node), depth++) if (predicate(node)) return node;
  return null;
}
const containsNode = (outer, inner) => Boolean(findAncestor(inner, node => node === outer));

function getElementAt(x, y) {
  let top = page.elementFromPoint(x, y);
  for (let inner; top && (inner = guardNode(getShadowRoot(top)?.elementFromPoint(x, y))) && inner !== top;) top = inner;
  return top;
}

function getFocusedElement() {
  let active = page.activeElement;
  for (let inner; active && (inner = getShadowRoot(active)?.activeElement);) active = guardNode(inner);
  return active;
}

function getNodeId(node) {
  node = unguardNode(node);
  if (!state.nodeIds.has(node)) {
    if (state.nodeRefs.size > state.pruneSize) {
      state.nodeRefs.forEach((reference, nodeId) => reference.deref() || state.nodeRefs.delete(nodeId));
      state.pruneSize = 2 * state.nodeRefs.size + 10000;
    }
    const nodeId = `${state.prefix}.${state.nextIndex++}`;
    state.nodeIds.set(node, nodeId);
    state.nodeRefs.set(nodeId, new WeakRef(node));
  }
  return state.nodeIds.get(node);
}
const getDomNode = nodeId => state.nodeRefs.get(nodeId)?.deref();
