// Factories for groups of controls. The `width` parameter is the available width in CSS pixels.
const makeHeading = (scale = sampleFloat(1.1, 2.4)) => makeText(makePhrase(1, 4), `font-size:${Math.round(theme.size * scale)}px;`
  + `font-weight:${pickItem([300, 400, 600, 700, 700])};${sampleBool(0.2) ? `font-family:"${pickItem(assets.fonts.display)}"` : ''}`);
const makeBar = (gap, ...children) => makeRow(gap, `padding:${sampleInt(2, 8)}px ${sampleInt(4, 14)}px;overflow:hidden;`
  + (sampleBool(0.6) ? `border-bottom:1px solid ${theme.line}` : ''), ...children);
const getSelectedCss = () => (sampleBool(0.5) ? `background:${theme.accent};color:#fff` : `background:${theme.getShade(sampleInt(6, 14))}`);

function makeParagraph(width) {
  const makeTextRun = () => setLabel(makeNode('span', '', makeSentence(), sampleBool(0.2) && [' ', makeNode(pickItem(['b', 'i']), '', makePhrase()), ' ', makeSentence(2, 5)]), 'text');
  return makeDiv(`flex:none;max-width:${width}px;line-height:${sampleFloat(1.2, 1.7)};${sampleBool(0.25) ? `color:${theme.muted}` : ''}`,
    makeArray(sampleInt(1, 3), i => [i > 0 && [' ', makeLink(makePhrase()), ' '], makeTextRun()]));
}

function makeCodeBlock() {
  const makeToken = () => makeNode('span', sampleBool(0.5) ? `color:${formatHsl(sampleInt(0, 359), 60, theme.dark ? 70 : 36)}` : '',
    pickItem(WORDS) + pickItem([' ', ' ', '.', '(', ') ', ' = ', ', ', '_', ': ', '[0] ']));
  const first = sampleInt(1, 200), numbered = sampleBool(0.6);
  return makeColumn(sampleInt(0, 4), `font-family:"${pickItem(assets.fonts.mono)}",monospace`, makeArray(sampleInt(4, 12), i => makeRow(18, '',
    numbered && makeMutedText(`${first + i}`), setLabel(makeNode('span', `white-space:nowrap;margin-left:${sampleInt(0, 3) * 2}ch`, makeArray(sampleInt(1, 7), makeToken)), 'text'))));
}

function makeToolbar(width) {
  const hasBorder = sampleBool(0.18), mixed = sampleBool(0.5);
  return setContainer(makeBar(sampleInt(1, 14), makeArray(sampleInt(4, Math.min(30, width / 28)), () => {
    if (sampleBool(0.08)) return sampleBool(0.7) ? makeSeparator() : makeSpacer();
    if (mixed && sampleBool(0.2)) return pickItem([makeSelect, () => makeField(sampleInt(50, 200)), makeButton, makeSpinButton,
      () => setControl(makeRow(4, '', makeIcon(), makeText(makePhrase(1, 2))), { role: 'button' })])();
    return makeRow(0, '', makeIconButton(hasBorder), !hasBorder && sampleBool(0.12) && makeGlyph('drop', sampleInt(8, 12)));
  })), 'toolbar');
}

function makeRibbon() {
  const large = sampleInt(24, 36);
  const makeLargeButton = () => makeColumn(2, 'align-items:center', makeIcon(large, sampleBool(0.6)), makeText(makePhrase(1, 1)), sampleBool(0.4) && makeText(makeWord()));
  const makeStack = () => makeColumn(sampleInt(3, 7), '', makeArray(sampleInt(2, 3), () => makeRow(4, '', makeIcon(), makeText(makePhrase(1, 2)), sampleBool(0.3) && makeGlyph('down', 9))));
  const makeTiles = () => makeColumn(6, '', sampleBool(0.5) && makeRow(3, '', makeSelect(90), makeSelect(40)), makeArray(2, () => makeRow(sampleInt(6, 10), '', makeArray(5, () => makeIcon()))));
  const ribbon = makeBar(sampleInt(8, 14), makeArray(sampleInt(8, 16), () => pickItem([makeLargeButton, makeLargeButton, makeStack, makeTiles, makeSeparator])()));
  return setContainer(setControl(ribbon, { role: 'button' }), 'toolbar');
}

// The narrowest gap is about twice a space.
const makeMenuBar = () => setControl(makeBar(Math.round(theme.size * pickItem([sampleFloat(0.6, 1), sampleFloat(0.6, 2)])),
  makeArray(sampleInt(3, 11), () => makeText(makePhrase(1, 1)))), { role: 'menuitem' });

function makeTabs() {
  const boxed = sampleBool(0.5), closable = sampleBool(0.4), hasIcon = sampleBool(0.4), current = sampleInt(0, 2), pad = sampleInt(4, 18);
  return makeBar(boxed ? 1 : sampleInt(0, 10), makeArray(sampleInt(2, 7), i => setControl(makeRow(6, `padding:5px ${pad}px;`
    + (boxed ? `border-radius:5px 5px 0 0;background:${theme.getShade(i === current ? -4 : 7)};border-right:1px solid ${theme.line}`
      : i === current ? `border-bottom:2px solid ${theme.accent};font-weight:600` : ''),
  hasIcon && makeIcon(), makeText(makePhrase(1, 2)), sampleBool(0.1) && makeBadge(), closable && makeGlyph('close', theme.size - 1)),
  { role: 'tab', selected: i === current })), closable && makeGlyph('plus'));
}

function makeNavBar() {
  return makeBar(sampleInt(12, 30), sampleBool(0.7) && makeAppIcon(sampleInt(22, 40)), sampleBool(0.5) && makeHeading(1.4), makeArray(sampleInt(1, 6), () => makeRow(3, '',
    setControl(makeText(makePhrase(1, 2)), { role: 'link' }), sampleBool(0.25) && makeGlyph('down', 11))), makeSpacer(), sampleBool(0.6) && makeField(sampleInt(140, 420)),
  makeArray(sampleInt(0, 4), () => makeRow(3, '', makeIcon(), sampleBool(0.2) && makeBadge())), sampleBool(0.5) && makeButton(), sampleBool(0.4) && makeAvatar(28));
}

function makeList(width, count = sampleInt(3, 10), role = '') {
  const hasIcon = sampleBool(0.6), tree = sampleBool(0.25), pad = sampleInt(1, 8), current = sampleInt(0, 9);
  const makeTrailing = pickItem([() => null, () => null, () => makeMutedText(`${pickItem(['Ctrl+', 'Alt+', 'Ctrl+Shift+', '⌘'])}${pickItem('ACNOSVZ')}`),
    () => makeGlyph('right', 11), makeBadge, () => makeToggle('switch'), () => makeIcon()]);
  return makeColumn(0, `width:${width}px;max-width:100%`, makeArray(count, i => [sampleBool(0.08) && makeSeparator(), setContainer(makeRow(sampleInt(5, 8), `overflow:hidden;`
    + `padding:${pad}px 8px ${pad}px ${8 + (tree ? sampleInt(0, 2) * 14 : 0)}px;${i === current ? getSelectedCss() : sampleBool(0.08) ? 'opacity:.45' : ''}`,
  tree && makeGlyph(pickItem(['right', 'down']), 11), hasIcon && makeIcon(), setControl(makeText(makePhrase()), { role, selected: i === current }),
  makeSpacer(), sampleBool(0.7) && makeTrailing()), !role && 'row')]));
}

// A field with its list of suggestions open. A list of one suggestion resembles a second field.
function makeAutocomplete() {
  const width = sampleInt(100, 260), current = sampleInt(0, 5), padding = sampleInt(1, 5);
  const items = makeArray(pickItem([1, 1, 1, 2, 3, 5]), i => makeRow(0, `padding:${padding}px 5px;overflow:hidden;${i === current ? getSelectedCss() : ''}`,
    setControl(makeText(makePhrase(1, 2)), { role: 'menuitem', selected: i === current })));
  const field = makeField(width, 1, true);
  return makeColumn(0, 'padding-bottom:10px', field, setContainer(makeColumn(0, `width:${width + sampleInt(0, 2)}px;background:${theme.fieldBackground};border:1px solid ${theme.line}`, items), 'menu'));
}

function makeForm(width) {
  const isLabelAbove = sampleBool(0.5), colon = pickItem(['', '', ':', ' *']), labelWidth = sampleBool(0.4) ? 0 : sampleInt(70, 170), controlWidth = sampleInt(110, Math.min(sampleBool(0.25) ? 900 : 460, width));
  const makeControl = () => pickItem([() => makeField(controlWidth), () => makeField(controlWidth), () => makeField(controlWidth), makeField, () => makeSelect(controlWidth), makeSelect,
    () => makeField(controlWidth, sampleInt(2, 7)), () => makeRow(6, '', makeField(), makeButton()), () => makeToggle('switch'), pickItem([makeSpinButton, makeSlider])])();
  const makeEntry = () => {
    if (sampleBool(0.28)) {
      const kind = pickItem(['checkbox', 'checkbox', 'radio']);
      return (sampleBool(0.6) ? makeColumn : makeRow)(sampleInt(4, 14), '', makeArray(sampleInt(1, 3), () => makeLabeledToggle(kind)));
    }
    const label = makeText(makePhrase(1, 2) + colon, sampleBool(0.25) ? 'font-weight:600' : '');
    return isLabelAbove ? makeColumn(sampleInt(2, 7), 'align-items:start', label, makeControl(), sampleBool(0.1) && makeMutedText(makeSentence(3, 7)))
      : makeRow(sampleInt(2, 10), '', makeDiv(`flex:none;min-width:${labelWidth}px`, label), makeControl());
  };
  return makeColumn(theme.gap + 2, '', makeArray(sampleInt(2, 6), makeEntry), makeRow(sampleInt(4, 14), '', makeArray(sampleInt(1, 3), () => makeButton())));
}

function makeTable(width) {
  const grid = sampleBool(0.4), striped = sampleBool(0.3), pad = sampleInt(1, 9), sparse = grid && sampleBool(0.5);
  const factories = [() => makeText(makeValue()), () => makeText(makeValue()), () => makeText(makePhrase()), () => makeLink(makePhrase(1, 2)), makeBadge, () => makeToggle('checkbox'),
    () => makeRow(5, '', makeIcon(), makeText(makePhrase(1, 2))), () => makeRow(8, '', makeIcon(), makeIcon()), () => makeButton(makePhrase(1, 1))];
  const columns = makeArray(sampleInt(2, Math.max(3, width / 110)), () => pickItem(sparse ? factories.slice(0, 3) : factories));
  const getCursorCss = () => (sparse && sampleBool(0.06) ? `outline:${sampleInt(2, 3)}px solid ${pickItem([theme.accent, theme.foreground])};` : ''); // resembles a field
  const makeCell = content => makeNode('td', `${getCursorCss()}padding:${pad}px 7px;height:${theme.size + 7}px;border${grid ? '' : '-bottom'}:1px solid ${theme.line}`, content);
  return makeNode('table', `flex:none;font:inherit;color:inherit;border-collapse:collapse;width:${sampleInt(60, 100)}%`,
    makeNode('tr', `font-weight:600;background:${theme.getShade(sampleInt(0, 9))}`, columns.map((_, i) => makeCell(makeText(sparse ? 'ABCDEFGHIJKLMNOP'[i] : makePhrase(1, 1))))),
    makeArray(sampleInt(3, 10), i => makeNode('tr', striped && i % 2 ? `background:${theme.getShade(4)}` : '',
      columns.map(factory => makeCell(!(sparse && sampleBool(0.7)) && factory())))));
}

function makeCards(width) {
  const side = sampleInt(140, 260), frame = pickItem(['', `border:1px solid ${theme.line}`, 'box-shadow:0 1px 5px #0004']), photo = sampleBool(0.7);
  return makeRow(sampleInt(8, 24), 'align-items:start', makeArray(Math.max(1, Math.floor(width / (side + 20))), () => setContainer(makeColumn(5,
    `width:${side}px;padding:8px;align-items:start;overflow:hidden;border-radius:${Math.min(12, theme.radius)}px;${frame}`,
    photo ? makePhoto(side - 16, sampleInt(90, 170)) : makeAppIcon(sampleInt(28, 64)), makeHeading(1.1), sampleBool(0.6) && makeMutedText(makeSentence(2, 5)),
    sampleBool(0.3) && makeRow(1, '', makeArray(5, () => makeIcon(14))), sampleBool(0.6) && makeRow(8, '', makeText(makeValue()), makeButton())), 'card')));
}

function makeFeed(width) {
  return makeColumn(theme.gap + 4, '', makeArray(sampleInt(2, 4), () => makeRow(10, 'align-items:start', sampleBool(0.7) ? makeAvatar() : makeIcon(), makeColumn(3, 'flex:1',
    makeRow(8, '', makeLink(makePhrase(2, 6)), sampleBool(0.4) && makeBadge(), makeSpacer(), makeMutedText(makeValue())), sampleBool(0.5) && makeParagraph(width - 80),
    makeRow(sampleInt(10, 20), '', makeArray(sampleInt(1, 4), () => makeRow(4, '', sampleBool(0.7) && makeIcon(), makeMutedText(sampleBool(0.5) ? `${sampleInt(0, 99)}` : makePhrase(1, 2)))))))));
}

function makeKeypad() {
  const width = sampleInt(28, 90), height = sampleInt(24, 58), css = getButtonCss(), size = Math.min(height * 0.6, theme.size * pickItem([1, 1, 1.2, 1.6]));
  const hasBorder = sampleBool(0.85);
  const makeKey = () => {
    const keyElement = makeRow(0, `justify-content:center;height:${height}px;${hasBorder ? css : ''}`, makeText(sampleBool(0.85) ? pickItem(assets.keys) : `${sampleInt(10, 31)}`));
    return hasBorder ? setLabel(keyElement, 'button') : keyElement;
  };
  const columnCount = sampleInt(3, 8);
  const display = makeRow(0, `grid-column:1/-1;justify-content:end;padding:4px 8px;overflow:hidden;font-size:${sampleInt(18, 48)}px;`
    + `font-weight:${pickItem([300, 400, 700])};${sampleBool(0.6) ? getFieldCss(false) : ''}`, makeText(`${sampleInt(0, pickItem([9, 9, 99, 99999]))}`));
  if (display.style.background) setLabel(display, 'field');
  return makeDiv(`flex:none;display:grid;gap:${sampleInt(1, 7)}px;font-size:${size}px;grid-template-columns:repeat(${columnCount},${width}px)`, display,
    makeArray(columnCount * sampleInt(2, 5), makeKey));
}

function makeIconGrid(width, style = '') {
  const size = sampleInt(28, 64), cell = size + sampleInt(30, 60);
  return makeRow(6, `flex-wrap:wrap;align-items:start;width:${width}px;${style}`, makeArray(sampleInt(3, 14), () => makeColumn(4,
    `width:${cell}px;align-items:center;text-align:center;overflow:hidden;padding:4px 0`, makeAppIcon(size), setLabel(makeNode('span', '', makePhrase(1, 2)), 'text'))));
}

function makeHero(width) {
  const height = sampleInt(110, 240), backdrop = makePhoto(width, height, 'position:absolute;left:0;top:0;filter:brightness(.6)');
  return makeDiv(`flex:none;position:relative;overflow:hidden;height:${height}px;color:#fff`, backdrop,
    makeColumn(10, 'position:relative;padding:20px;align-items:start', makeHeading(sampleFloat(2, 4.5)), makeText(makeSentence(3, 8)), sampleBool(0.6) && makeButton()));
}

const makeBreadcrumbs = () => makeRow(7, '', makeArray(sampleInt(2, 5), i => [i > 0 && makeGlyph('right', 10), makeLink(makePhrase(1, 2))]));
const makeControlRow = () => makeRow(sampleInt(6, 24), '', makeArray(sampleInt(2, 7), makeControl));
const makeStatusBar = () => makeBar(sampleInt(8, 20), makeArray(sampleInt(1, 4), () => makeMutedText(sampleBool(0.5) ? makeValue() : makePhrase())), makeSpacer(),
  makeArray(sampleInt(1, 7), () => (sampleBool(0.7) ? makeIcon(sampleInt(12, 17)) : makeText(makeValue()))), sampleBool(0.3) && makeSlider());

function makeGroupBox(width) {
  return setContainer(makeColumn(theme.gap, `padding:${sampleInt(8, 18)}px;border:1px solid ${theme.line};border-radius:${Math.min(10, theme.radius)}px;`
    + `overflow:hidden;background:${theme.getShade(sampleInt(-3, 4))}`, sampleBool(0.7) && makeRow(0, '', makeHeading(sampleFloat(1, 1.3))), pickItem([makeForm, makeList, makeFeed])(width - 30)), 'card');
}

// Hard negatives: banners resemble wide buttons, and frames resemble large fields.
const makeBanner = () => makeRow(8, `padding:${sampleInt(2, 12)}px 12px;justify-content:${pickItem(['start', 'center'])};overflow:hidden;${pickItem([getSelectedCss, getSelectedCss,
  () => `background:${sampleColor()};color:#fff`, () => `background:${sampleColor().replace('/ 1', '/ .2')};border:1px solid ${theme.line}`])()}`,
sampleBool(0.3) && makeIcon(), makeText(makeSentence(3, 10)), sampleBool(0.3) && [makeSpacer(), makeGlyph('close')]);

function makeFrame(width) {
  const makeInnerRow = () => makeRow(sampleInt(2, 8), '', makeText(makePhrase()), pickItem([() => makeField(sampleInt(80, 200)), makeSelect, () => makeToggle('checkbox'), makeButton])());
  return setContainer(makeColumn(8, `width:${sampleInt(Math.min(260, width), width)}px;min-height:${sampleInt(50, 150)}px;padding:8px;overflow:hidden;`
    + `border:${pickItem(['2px inset #eee', '2px groove #eee', `1px solid ${theme.muted}`])}`, makeArray(sampleInt(1, 2), makeInnerRow)), 'card');
}

const makeScrollPane = width => makeColumn(0, `width:${sampleInt(Math.min(160, width), width)}px;border:1px solid ${theme.line};background:${theme.fieldBackground}`,
  makeRow(0, `align-items:stretch;height:${sampleInt(70, 200)}px`, makeDiv('flex:1;overflow:hidden', sampleBool(0.7) && makeList(width)), makeScrollBar()), sampleBool(0.5) && makeScrollBar(false));

const BLOCK_FACTORIES = [makeAutocomplete, makeScrollPane, makeBanner, makeFrame, makeForm, makeForm, makeForm, makeForm, makeTable, makeTable, makeCards, makeFeed, makeParagraph, makeParagraph, makeCodeBlock, makeKeypad, makeIconGrid, makeList, makeGroupBox, makeGroupBox,
  makeControlRow, makeControlRow, makeToolbar, makeToolbar, makeTabs, makeBreadcrumbs, makeHero, makeChart, () => makeRow(0, '', makeHeading()), () => makeRow(0, '', makeHeading())];
