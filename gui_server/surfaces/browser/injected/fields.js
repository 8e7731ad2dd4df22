// Inspects and edits the form fields and editors of one frame. See surfaces/fields.py for the contract.
(() => {
  const state = window[Symbol.for('clicksight.fields')] ??= { field: null, typedFields: new Set() };
  const dom = window[Symbol.for('clicksight')];
  const PICKER_EXAMPLES = { date: '2027-03-14', time: '14:30', 'datetime-local': '2027-03-14T14:30', month: '2027-03', week: '2027-W11', color: '#ff8800' };
  const TEXT_TYPES = ['text', 'search', 'email', 'url', 'tel', 'password', 'number'];
  const MAX_SEGMENT_WIDTH = 5; // in font sizes
  const isTextControl = element => element.localName === 'textarea' || element.localName === 'input';
  const getOptionName = option => (option.label ?? option.innerText).replace(/\s+/g, ' ').trim();
  const waitForFrame = () => new Promise(resolve => { state.requestFrame(resolve); state.setTimer(resolve, 50); });

  if (!state.setTimer) {
    // The untracked originals, so that waiting here does not count as activity of the page.
    const { setTimeout, requestAnimationFrame } = window[Symbol.for('clicksight.timers')] ?? window;
    Object.assign(state, { setTimer: setTimeout.bind(window), requestFrame: requestAnimationFrame.bind(window) });
    addEventListener('input', event => isTextControl(event.composedPath()[0]) && state.typedFields.add(event.composedPath()[0]), true);
  }

  function getFocusedElement() {
    let active = document.activeElement;
    for (let root; (root = active?.shadowRoot ?? dom?.getShadowRoot?.(active))?.activeElement;) active = root.activeElement;
    return active;
  }

  // Code editors and terminals receive input through an invisible element, and draw the text elsewhere.
  function isInputProxy(element) {
    if (element.editContext) return true;
    if (element.localName !== 'textarea') return false;
    const { width, height } = element.getBoundingClientRect(), style = getComputedStyle(element);
    const parent = element.parentElement?.getBoundingClientRect();
    return width < 20 || height < 8 || style.opacity === '0' || (parent?.height === 0 && getComputedStyle(element.parentElement).overflow === 'hidden');
  }

  function getKind(element) {
    const role = element.getAttribute('role'), isLocked = element.readOnly === true || element.ariaReadOnly === 'true';
    if (element.localName === 'select') return 'choice';
    if (element.type === 'range' || role === 'slider') return 'slider';
    if (element.localName === 'input' && !isLocked && Object.hasOwn(PICKER_EXAMPLES, element.type)) return 'picker';
    if (element.localName === 'input' && !isLocked && TEXT_TYPES.includes(element.type)) return 'line';
    if ((element.localName === 'textarea' || element.isContentEditable || element.editContext) && !isLocked) return 'area';
    if (role === 'combobox') return 'choice';
    const mayHideField = element.localName === 'canvas' || element.localName === 'embed' || element.localName === 'object'
      || (element.localName.includes('-') && !element.shadowRoot) || Boolean(element.querySelector('canvas, video'));
    return mayHideField ? 'opaque' : 'other';
  }

  // Returns the rendered text of `root`, with one line for each block. Placeholders and widgets are omitted.
  function serializeEditor(root) {
    const lines = [''];
    const endLine = () => { if (lines.at(-1)) lines.push(''); };
    (function visitNode(node) {
      if (node.nodeType === Node.TEXT_NODE) {
        const isCollapsed = getComputedStyle(node.parentElement).whiteSpaceCollapse === 'collapse';
        const text = isCollapsed ? node.data.replace(/[ \t\r\n]+/g, ' ') : node.data;
        const [first, ...rest] = (isCollapsed && !lines.at(-1) ? text.replace(/^ /, '') : text).split('\n');
        lines[lines.length - 1] += first;
        return lines.push(...rest);
      }
      if (node.nodeType !== Node.ELEMENT_NODE || isTextControl(node)) return;
      const { display, userSelect, pointerEvents } = getComputedStyle(node);
      const isDecoration = node.contentEditable === 'false' && (node.ariaHidden === 'true' || userSelect === 'none' || pointerEvents === 'none');
      if (display === 'none' || (node !== root && isDecoration)) return;
      if (node.localName === 'br') return lines.push('');
      const isBlock = !display.startsWith('inline') && display !== 'contents';
      if (isBlock) endLine();
      node.childNodes.forEach(visitNode);
      if (isBlock) endLine();
    })(root);
    return lines.join('\n').replace(/[\u200b\ufeff]/g, '').replace(/\n$/, '');
  }

  function getValue(element) {
    if (element.localName === 'select') return [...element.selectedOptions].map(getOptionName).join('\n');
    if (isInputProxy(element)) {
      let editor = element.parentElement;
      while (editor?.parentElement && editor.getBoundingClientRect().height < 8) editor = editor.parentElement;
      return editor && !editor.querySelector('canvas:only-child') ? serializeEditor(editor) : null;
    }
    if (isTextControl(element)) return element.value;
    if (element.isContentEditable) return serializeEditor(element);
    return element.ariaValueNow ?? null;
  }

  function getConstraint(element) {
    if (Object.hasOwn(PICKER_EXAMPLES, element.type)) return `takes a value such as ${PICKER_EXAMPLES[element.type]}`;
    if (element.type === 'range') return `takes ${element.min || 0} to ${element.max || 100} in steps of ${element.step || 1}`;
    if (element.type === 'number') return 'takes only a number';
    return element.maxLength >= 0 ? `holds at most ${element.maxLength} characters` : '';
  }

  // Returns 'frame' if the focus is in a child frame, and null if `nodeId` is not in this frame.
  function readField(nodeId) {
    const element = nodeId ? dom?.getDomNode(nodeId) : getFocusedElement();
    if (element?.nodeType !== Node.ELEMENT_NODE) return null;
    if (!nodeId && /^i?frame$/.test(element.localName)) return 'frame';
    Object.assign(state, { field: element, typedFields: new Set([element]) });
    const selectedText = isTextControl(element) && element.selectionStart !== null
      ? element.value.slice(element.selectionStart, element.selectionEnd) : getSelection()?.toString() ?? '';
    return {
      node_id: dom?.getNodeId(element) ?? '',
      kind: getKind(element),
      value: getValue(element)?.toWellFormed() ?? null,
      selected_text: selectedText.toWellFormed(),
      is_secret: element.type === 'password' || Boolean(dom?.isSecret(element)),
      is_partial: isInputProxy(element),
      options: element.localName === 'select' ? [...element.options].filter(option => !option.matches(':disabled')).map(getOptionName) : [],
      constraint: getConstraint(element),
    };
  }

  function readTypedValue() {
    if (!state.field) return null;
    // A framework may replace the element while it is being edited.
    if (!state.field.isConnected) return state.typedFields.size > 1 || getKind(getFocusedElement()) !== getKind(state.field) ? null : getValue(getFocusedElement());
    const fields = state.isSegmented ? [...state.typedFields] : [state.field];
    return fields.length > 1 ? fields.map(getValue).join('').toWellFormed() : getValue(state.field)?.toWellFormed() ?? null;
  }

  // Returns how text must be entered into the focused element: by 'keys'; by keys into a 'line', or into 'segments' that
  // pass the focus on; by 'insert'; or by a paste event into a rich-text editor ('paste') or an input 'proxy'.
  function planInput(length) {
    const element = getFocusedElement(), kind = element ? getKind(element) : 'other';
    state.isSegmented = false;
    if (/^i?frame$/.test(element?.localName)) return 'frame';
    if (kind === 'area') return isInputProxy(element) ? 'proxy' : element.localName === 'textarea' ? 'insert' : 'paste';
    if (kind !== 'line') return 'keys';
    const isNarrow = element.offsetWidth < MAX_SEGMENT_WIDTH * parseFloat(getComputedStyle(element).fontSize);
    state.isSegmented = length > 1 && (element.maxLength >= 0 ? element.maxLength < length + element.value.length : isNarrow);
    state.segment = element;
    state.mayAdvance = true;
    return state.isSegmented ? 'segments' : 'line';
  }

  // After one character, waits for a full box to pass the focus on. Returns false if it cannot take another one.
  async function waitForNextSegment(timeout) {
    const box = state.segment, isFull = box.maxLength >= 0 && box.value.length >= box.maxLength;
    if (isFull || (box.maxLength < 0 && state.mayAdvance)) {
      for (const start = performance.now(); getFocusedElement() === box && performance.now() - start < timeout;) await waitForFrame();
      state.mayAdvance = getFocusedElement() !== box;
    }
    state.segment = getFocusedElement();
    return state.segment === box ? !isFull : getKind(state.segment) === 'line';
  }

  // Offers `text` to the editor's paste handler, without using the system clipboard. Returns how to enter it otherwise.
  async function pasteText(text) {
    const element = getFocusedElement(), previousValue = getValue(element), clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    const isHandled = !element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true }));
    for (let frame = 0; frame < (isHandled ? 20 : 2) && getValue(element) === previousValue; frame++) await waitForFrame();
    if (getValue(element) !== previousValue || (isHandled && isInputProxy(element))) return null;
    return isInputProxy(element) && !element.editContext ? 'keys' : 'insert';
  }

  // Chromium's insertion takes time quadratic in the number of lines. Returns 'insert' where the length limit needs it.
  function insertLongText(text) {
    const element = getFocusedElement();
    if (element.maxLength >= 0) return 'insert';
    element.setRangeText(text, element.selectionStart, element.selectionEnd, 'end');
    element.dispatchEvent(new InputEvent('input', { inputType: 'insertFromPaste', data: text, bubbles: true, composed: true }));
    return null;
  }

  // Returns the platform if keys must do it: an editor keeps its own selection model.
  function setSelection(extent) {
    const element = state.field;
    if (!isTextControl(element) || isInputProxy(element)) return navigator.userAgent.includes('Macintosh') ? 'mac' : 'other';
    if (extent === 'all') element.select();
    else getSelection().modify('move', 'forward', 'documentboundary');
    return null;
  }

  // A picker's keys depend on the locale, and a select's popup on the platform, so these are set as the browser sets them.
  function assignValue([value, keepSelected]) {
    const element = state.field;
    if (element.localName === 'select') {
      const option = [...element.options].find(each => getOptionName(each) === value && !each.matches(':disabled'));
      if (element.multiple && !keepSelected) element.selectedIndex = -1;
      option.selected = true;
      if (element.multiple || element.size > 1) option.scrollIntoView({ block: 'nearest' });
    } else {
      if (element.localName !== 'input') return (element.focus(), false);
      const clone = element.cloneNode(), expected = value.trim().replace(' ', 'T');
      clone.value = expected;
      if (element.type === 'range' ? Math.abs(clone.value - expected) > 1e-9 : clone.value.toLowerCase() !== expected.toLowerCase()) return false;
      Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(element, expected);
    }
    element.focus();
    for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    if (element.matches(':open')) { // Only now, because a grid discards its editor on blur.
      element.blur();
      element.focus();
    }
    return true;
  }

  function revealOption(name) {
    const options = [...document.querySelectorAll('[role=option]')].filter(option => option.checkVisibility());
    const option = options.find(each => getOptionName(each).toLowerCase() === name.trim().toLowerCase());
    option?.scrollIntoView({ block: 'nearest', behavior: 'instant' });
    return Boolean(option);
  }

  return { getFocusedElement, readField, readTypedValue, planInput, waitForNextSegment, pasteText, insertLongText, setSelection, assignValue, revealOption };
})()
