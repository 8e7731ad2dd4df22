// The `document` scene: plain HTML with native controls, unstyled or with a CSS framework.
const FRAMEWORKS = assets.frameworks.map(framework => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(framework.css);
  return { ...framework, sheet };
});

function drawDocument() {
  const framework = FRAMEWORKS.length && sampleBool(0.55) ? pickItem(FRAMEWORKS) : { classes: {} };
  const makeTag = (name, part, ...children) => {
    const element = makeNode(name, '', ...children);
    element.className = pickItem([framework.classes[part] ?? ''].flat());
    return element;
  };
  const makeWrappingText = (content = makePhrase()) => makeText(content, 'white-space:normal');
  const makeNativeButton = () => setLabel(makeTag('button', 'button', sampleBool(0.1) && makeDiv('display:inline-block;vertical-align:middle;margin-right:5px', makeIcon(16)), makeText(makePhrase(1, 2))), 'button');
  const paddingCss = !framework.sheet && sampleBool(0.4) ? `padding:${sampleInt(2, 10)}px;font-size:${sampleInt(13, 18)}px;` : '';

  function makeInput() {
    const element = Object.assign(makeTag('input', 'input'), { type: 'text' }, pickItem([{}, {}, { placeholder: makePhrase() }, { value: makeValue() }, { value: makePhrase() },
      { type: 'password', value: 'x'.repeat(sampleInt(4, 12)) }]));
    element.style.cssText += paddingCss + (sampleBool(0.3) ? `width:${sampleInt(60, 600)}px` : '');
    return setLabel(element, 'field', { native: true });
  }

  function makeNativeSelect() {
    const element = setLabel(makeTag('select', 'select', makeArray(3, () => makeNode('option', '', makePhrase(1, 2)))), 'select', { native: true });
    element.style.cssText += paddingCss;
    return framework.classes.selectHolder ? makeTag('span', 'selectHolder', element) : element;
  }

  function makeNativeToggle(kind) {
    // The Windows-style frameworks hide the input and paint on its label, so it has no measurable box.
    if (framework.classes.drawnToggles) return makeLabeledToggle(kind);
    const checked = sampleBool(0.4);
    return makeTag('label', 'choice', setLabel(Object.assign(makeTag('input', 'toggle'), { type: kind, checked }), kind, { checked }), ' ', makeWrappingText(), ' ');
  }

  const makeTextArea = () => setLabel(Object.assign(makeTag('textarea', 'textarea'), { rows: sampleInt(2, 6), cols: sampleInt(20, 60) }), 'field');
  const colon = pickItem(['', '', ':']), makeSeparatorNode = pickItem([() => ' ', () => ' ', () => makeNode('br', '')]), containerTag = pickItem(['p', 'p', 'div']);
  const makeLabeledControl = () => [makeTag('label', 'label', makeWrappingText(makePhrase(1, 2) + colon)), makeSeparatorNode(), pickItem([makeInput, makeInput, makeInput, makeNativeSelect, makeNativeSelect, makeTextArea])()];
  const makeToggleGroup = () => { const kind = pickItem(['checkbox', 'radio']); return makeArray(sampleInt(1, 3), () => makeNativeToggle(kind)); };
  const makeLine = () => makeTag(containerTag, 'group', pickItem([makeLabeledControl, makeLabeledControl, makeLabeledControl, () => [makeLabeledControl(), ' ', makeLabeledControl()], makeToggleGroup, makeToggleGroup, makeInput,
    () => [makeInput(), ' ', makeNativeButton()], () => makeArray(sampleInt(1, 4), () => [makeNativeButton(), ' '])])());
  const makeAnchor = () => Object.assign(makeTag('a', 'link', makeWrappingText()), { href: '#', controlData: { role: 'link' } });
  const makeNativeTable = () => {
    const factories = makeArray(sampleInt(2, 5), () => pickItem([makeWrappingText, makeWrappingText, () => makeWrappingText(makeValue()), makeNativeButton, makeAnchor]));
    return Object.assign(makeTag('table', 'table', makeNode('tbody', '', makeNode('tr', '', factories.map(() => makeNode('th', '', makeWrappingText(makePhrase(1, 1))))),
      makeArray(sampleInt(2, 6), () => makeNode('tr', '', factories.map(factory => makeNode('td', '', factory())))))), { border: pickItem([0, 0, 1]), cellPadding: sampleInt(1, 10) });
  };
  const makeInset = () => makeDiv(`border:2px inset #eee;width:${sampleInt(240, 520)}px;min-height:${sampleInt(50, 150)}px;padding:8px;margin:6px 0`, makeArray(sampleInt(1, 2), makeLine));
  const makeSection = () => pickItem([makeLine, makeLine, makeLine, makeLine, makeLine, makeLine, makeNativeTable, makeInset, () => makeTag(`h${sampleInt(1, 4)}`, 'heading', makeWrappingText()),
    () => makeNode('p', '', makeWrappingText(makeSentence()), ' ', makeAnchor(), ' ', makeWrappingText(makeSentence())), () => makeNode('ul', '', makeArray(sampleInt(2, 4), () => makeNode('li', '', makeAnchor()))),
    () => setContainer(makeNode('fieldset', '', makeNode('legend', '', makeWrappingText()), makeArray(2, makeLine)), 'card'), () => makeTag('div', 'alert', makeWrappingText(makeSentence()))])();

  document.adoptedStyleSheets = framework.sheet ? [framework.sheet] : [];
  const fontCss = framework.sheet || sampleBool(0.35) ? '' : `font:${sampleInt(13, 18)}px "${theme.font}";`;
  document.body.style.cssText = `${fontCss}margin:${pickItem([8, 8, 20, 40])}px;max-width:none;overflow:hidden;${framework.classes.page ?? ''}`;
  document.body.replaceChildren(makeDiv('display:flex;gap:30px', makeArray(innerWidth > 900 ? sampleInt(1, 2) : 1,
    () => makeTag('form', 'form', makeArray(sampleInt(5, 16), makeSection))).map(form => Object.assign(form, { style: 'flex:1;min-width:0;overflow:hidden' }))));
  if (sampleBool(0.4)) pickItem([...document.querySelectorAll('input, select, button, textarea')])?.focus({ preventScroll: true });
  document.activeElement.style.caretColor = 'transparent'; // a blinking caret would make the image nondeterministic
}
