// A select's popup is a native window, which screenshots omit. While it is open, render it in the page.
(() => {
  let sheet;
  function renderPopupInPage(event) {
    const select = event.composedPath().find(node => node instanceof HTMLSelectElement);
    if (!select || select.multiple || select.size > 1 || getComputedStyle(select).appearance === 'base-select') return;
    if (event.type === 'keydown' && event.key !== ' ' && !(event.altKey && event.key === 'ArrowDown')) return;
    if (!sheet) {
      sheet = new CSSStyleSheet();
      sheet.replaceSync('::picker(select) { appearance: base-select; max-height: 70vh; } option::checkmark { display: none; }');
    }
    const root = select.getRootNode(), style = select.getAttribute('style');
    if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets.push(sheet);
    const sizeStyle = `width:${select.offsetWidth}px;height:${select.offsetHeight}px;min-height:0;box-sizing:border-box;white-space:nowrap`;
    select.style.cssText += `;${sizeStyle};align-items:center;appearance:base-select!important`;
    const timer = setInterval(() => {
      if (select.matches(':open, :active')) return;
      clearInterval(timer);
      select.style.cssText = style ?? '';
    }, 40);
  }
  addEventListener('pointerdown', renderPopupInPage, true);
  addEventListener('keydown', renderPopupInPage, true);
})();
