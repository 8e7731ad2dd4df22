// Runs before page scripts, so its listeners are first. Once armed, blocks a press that misses the target element,
// which a hover handler may have moved or covered. Also records closed shadow roots, so that their content can be hit.
(() => {
  const closedRoots = window[Symbol.for('clicksight.closedRoots')] = new WeakMap();
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(original, host, args) {
      const root = Reflect.apply(original, host, args);
      if (root.mode === 'closed') closedRoots.set(host, root);
      return root;
    },
  });

  const ARM_TIMEOUT = 2000; // milliseconds; a later press comes from the user
  const { setTimeout, clearTimeout } = window;
  let hitPredicate, resolveResult, timer, blockUntil = false; // or a timestamp, to cover both presses of a double click
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu']) {
    addEventListener(type, event => {
      if (!event.isTrusted) return;
      if (blockUntil && event.timeStamp > blockUntil) blockUntil = false;
      if (type === 'pointerdown' && hitPredicate) {
        blockUntil = !hitPredicate(event.clientX, event.clientY) && event.timeStamp + 100;
        resolveResult(Boolean(blockUntil));
        hitPredicate = null;
      }
      if (!blockUntil) return;
      event.stopImmediatePropagation();
      event.preventDefault();
    }, true);
  }
  window[Symbol.for('clicksight.hitTest')] = {
    arm(isHit) {
      hitPredicate = isHit;
      this.isBlocked = new Promise(resolve => { resolveResult = resolve; });
      clearTimeout(timer);
      timer = setTimeout(() => { hitPredicate = null; }, ARM_TIMEOUT);
    },
  };
})();
