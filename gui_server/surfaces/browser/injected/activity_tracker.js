// Runs before page scripts, and records the asynchronous work that they start. A page without such work is stable
// by its next frame, so its pixels need no polling.
(() => {
  const IDLE_DELAY = 150, MAX_TRACKED_TIMEOUT = 1000, MAX_TRACKED_INTERVAL = 300, WAIT_TIMEOUT = 80; // milliseconds
  const { setTimeout, requestAnimationFrame } = window, now = performance.now.bind(performance);
  const intervals = new Set(), pendingPromises = new Set(), shadowRoots = new Set();
  const waitForDelay = delay => new Promise(done => setTimeout(done, delay));
  let lastActivityTime = 0, nextPaint;
  // Resize and scroll observers fire only in the frame after a change.
  const schedulePaintWait = () => { nextPaint = Promise.race([new Promise(done => requestAnimationFrame(() => setTimeout(done))), waitForDelay(WAIT_TIMEOUT)]); };
  const markActivity = () => { lastActivityTime = now(); };

  function wrapMethods(owner, names, onCall) {
    for (const name of names.split(' ').filter(each => owner?.[each])) {
      owner[name] = new Proxy(owner[name], {
        apply(original, self, args) {
          const result = Reflect.apply(original, self, args);
          return onCall(args, result, self) ?? result;
        },
      });
    }
  }

  // Returns a derived promise, because a handler on the original would suppress its unhandledrejection event.
  function trackPromise(promise) {
    const done = () => { pendingPromises.delete(trackedPromise); schedulePaintWait(); };
    const trackedPromise = promise.finally(done);
    pendingPromises.add(trackedPromise);
    return trackedPromise;
  }

  wrapMethods(window, 'setTimeout', ([, delay]) => { if (!(delay > MAX_TRACKED_TIMEOUT)) markActivity(); });
  wrapMethods(window, 'setInterval', ([, delay], id) => { if (!(delay > MAX_TRACKED_INTERVAL)) intervals.add(id); });
  wrapMethods(window, 'clearInterval clearTimeout', ([id]) => { intervals.delete(id); });
  wrapMethods(window, 'requestAnimationFrame requestIdleCallback open scroll scrollTo scrollBy print', markActivity);
  wrapMethods(Element.prototype, 'scroll scrollTo scrollBy scrollIntoView', markActivity);
  wrapMethods(Element.prototype, 'attachShadow', (_, root) => { shadowRoots.add(new WeakRef(root)); });
  wrapMethods(HTMLElement.prototype, 'click', markActivity);
  wrapMethods(HTMLInputElement.prototype, 'showPicker', markActivity);
  wrapMethods(Document.prototype, 'startViewTransition', markActivity);
  wrapMethods(window.Scheduler?.prototype, 'postTask yield', markActivity);
  wrapMethods(FileReader.prototype, 'readAsText readAsDataURL readAsArrayBuffer', markActivity);
  wrapMethods(window.SubtleCrypto?.prototype, 'digest encrypt decrypt sign verify deriveBits deriveKey', markActivity);
  wrapMethods(IDBDatabase.prototype, 'transaction', markActivity);
  wrapMethods(ReadableStream.prototype, 'getReader pipeThrough values', markActivity);
  wrapMethods(WebSocket.prototype, 'send', markActivity);
  for (const port of [MessagePort, Worker, BroadcastChannel]) wrapMethods(port.prototype, 'postMessage', markActivity);
  wrapMethods(window, 'fetch', (_, result) => trackPromise(result));
  wrapMethods(Response.prototype, 'json text blob arrayBuffer', (_, result) => trackPromise(result));
  wrapMethods(XMLHttpRequest.prototype, 'send', (_, __, request) => {
    if (request.readyState !== 4) trackPromise(new Promise(ended => request.addEventListener('loadend', ended)));
  });

  const addListeners = (types, listener) => types.split(' ').forEach(type => addEventListener(type, listener, { capture: true, passive: true }));
  addListeners('message wheel scroll submit resize load dragend contextmenu', markActivity);
  addListeners('pointerdown pointerup pointermove keydown keyup input', schedulePaintWait);
  addListeners('keydown', event => { if (/^(Arrow|Page|Home|End| $)/.test(event.key)) markActivity(); }); // smooth scrolling starts late
  addListeners('click', event => { if (event.composedPath().some(node => node instanceof Element && Element.prototype.matches.call(node, 'a[href], input[type=file]'))) markActivity(); });
  window.navigation?.addEventListener('navigate', markActivity);

  const hasRunningAnimation = root => root?.getAnimations().some(animation => animation.playState === 'running');
  function isInactive() {
    shadowRoots.forEach(root => root.deref() || shadowRoots.delete(root));
    return document.readyState === 'complete' && now() - lastActivityTime > IDLE_DELAY && !intervals.size
      && [...Document.prototype.getElementsByTagName.call(document, 'img')].every(image => image.complete || image.loading === 'lazy')
      && !hasRunningAnimation(document) && ![...shadowRoots].some(root => hasRunningAnimation(root.deref()));
  }

  window[Symbol.for('clicksight.timers')] = { setTimeout, requestAnimationFrame };
  window[Symbol.for('clicksight.countPendingRequests')] = () => pendingPromises.size;
  window[Symbol.for('clicksight.isIdle')] = async () => {
    for (const start = now(); pendingPromises.size && now() - start < WAIT_TIMEOUT && isInactive();) await waitForDelay(2);
    if (isInactive()) await nextPaint;
    return isInactive() && !pendingPromises.size;
  };
})();
