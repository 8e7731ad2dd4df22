// Scene factories: site, program, desktop, phone, plain page, dense text and icon sheet.
function makeContent(width, height) {
  const columns = width > 640 ? sampleInt(1, 3) : 1, pad = sampleInt(6, 26);
  const columnWidth = Math.floor(width / columns - 2 * pad);
  return makeDiv('display:flex;flex:1;min-width:0;overflow:hidden', makeArray(columns, () => makeColumn(theme.gap + sampleInt(4, 16),
    `flex:1;min-width:0;padding:${pad}px;overflow:hidden`, makeArray(Math.ceil(height / 130), () => pickItem(BLOCK_FACTORIES)(columnWidth)))));
}

function makeBody(width, height) {
  const side = width > 480 && sampleBool(0.55) ? sampleInt(130, 240) : 0;
  return makeDiv('display:flex;flex:1;min-height:0;overflow:hidden',
    sampleBool(0.2) && makePanel(() => makeColumn(sampleInt(8, 22), 'padding:10px 8px', makeArray(sampleInt(4, 12), () => makeIcon(theme.iconSize + 4)))),
    side && makePanel(() => makeColumn(6, `overflow:hidden;padding-top:6px;border-right:1px solid ${theme.line}`, makeList(side, sampleInt(6, 24)))),
    makeContent(width - side, height),
    sampleBool(0.25) ? makeScrollBar() : sampleBool(0.3) && makeDiv(`flex:none;width:${sampleInt(8, 15)}px;background:${theme.getShade(4)}`,
      makeDiv(`margin:${sampleInt(2, 150)}px 2px 0;height:${sampleInt(30, 200)}px;border-radius:4px;background:${theme.getShade(25)}`)));
}

function makeTitleBar() {
  if (sampleBool(0.35)) {
    const buttonColors = sampleBool(0.8) ? ['#ff5f57', '#febc2e', '#28c840'] : makeArray(3, () => theme.getShade(20));
    return makeBar(8, buttonColors.map((color, i) => makeDot(12, color, color[0] === '#' ? ['close', 'minimize', 'maximize'][i] : 'knob')), makeSpacer(), makeText(makePhrase(), 'font-weight:600'), makeSpacer(), makeArray(sampleInt(0, 4), () => makeIcon()));
  }
  const size = sampleInt(11, 16), names = ['minimise', pickItem(['maximise', 'restore']), 'close'];
  if (sampleBool(0.35)) {
    const css = getButtonCss(), side = size + sampleInt(2, 6);
    return makeRow(4, `padding:2px;background:linear-gradient(${theme.getShade(-6)},${theme.getShade(10)});border-bottom:1px solid ${theme.line}`,
      makeIcon(16, true), sampleBool(0.7) && makeSpacer(), makeText(makePhrase(1, 5), 'font-weight:700'), makeSpacer(), makeRow(sampleInt(1, 3), '', names.map(name => setLabel(
        makeRow(0, `justify-content:center;width:${side}px;height:${side}px;${css}`, makeGlyph(name, size - 2)), 'button'))));
  }
  return makeBar(8, sampleBool(0.7) && makeIcon(16, true), sampleBool(0.4) && makeSpacer(), makeText(makePhrase(1, 5)), makeSpacer(),
    makeRow(sampleInt(6, 32), '', names.map(name => makeGlyph(name, size))));
}

function makeProgram(width, height, style) {
  return applyTheme(makeTheme(), () => makeColumn(0, `width:${width}px;height:${height}px;overflow:hidden;${style}`, makePanel(makeTitleBar),
    makePanel(() => makeColumn(0, '', sampleBool(0.55) && makeMenuBar(), sampleBool(0.35) && makeTabs(), sampleBool(0.3) && makeRibbon(), makeArray(sampleInt(0, 2), () => makeToolbar(width)))),
    sampleBool(0.1) ? makeDiv(`flex:1;background:${theme.fieldBackground};padding:4px`, sampleBool(0.6) && makeParagraph(width)) : makeBody(width, height),
    sampleBool(0.5) && makePanel(makeStatusBar)));
}

// Makes `element` an opaque overlay that occludes earlier elements.
function setFloating(element, width, height) {
  element.classList.add('floating');
  element.style.cssText += `;position:absolute;left:${sampleInt(0, Math.max(0, innerWidth - width))}px;top:${sampleInt(0, Math.max(0, innerHeight - height))}px;`
    + `box-shadow:0 ${sampleInt(1, 8)}px ${sampleInt(2, 28)}px #0006;border:1px solid #8886;border-radius:${pickItem([0, 0, 4, 9])}px;overflow:hidden`;
  return element;
}

const makePopupMenu = (width = sampleInt(130, 280)) => setFloating(makePanel(() => setContainer(makeDiv('padding:3px 0', makeList(width, sampleInt(3, 10), 'menuitem')), 'menu')), width, 260);

function makeDialogHeader() {
  if (sampleBool(0.6)) return makeRow(0, '', makeHeading(1.25), makeSpacer(), makeGlyph('close'));
  const side = sampleInt(14, 22), css = `${getButtonCss(pickItem(['outline', 'raised', 'soft']))};border-radius:3px`;
  return makeRow(0, `padding:${sampleInt(1, 5)}px 4px;margin:-13px -13px 0;border:1px solid ${theme.line};background:${theme.getShade(sampleInt(5, 14))}`,
    sampleBool(0.5) && makeText(makePhrase(1, 2), 'font-weight:700'), makeSpacer(),
    setLabel(makeRow(0, `justify-content:center;width:${side}px;height:${side}px;${css}`, makeGlyph('close', sampleInt(8, 13))), 'button'));
}

const makeDialog = (width = sampleInt(180, 480)) => setFloating(applyTheme({}, () => setContainer(makeColumn(12, `width:${width}px;padding:16px`,
  makeDialogHeader(), sampleBool(0.5) ? makeForm(width - 40) : makeParagraph(width),
  makeRow(8, 'justify-content:end', makeArray(2, sampleBool(0.25) ? makeFlatButton : () => makeButton()))), 'dialog')), width, 320);

function makeSite() {
  return makeColumn(0, 'height:100%', sampleBool(0.25) && applyTheme(makeTheme(), () => makeColumn(0, '', makeTabs(), makeBar(12, makeGlyph('left'), makeGlyph('right'), makeIcon(),
    makeField(innerWidth * sampleFloat(0.4, 0.75)), makeArray(sampleInt(1, 6), () => makeIcon())))), makePanel(makeNavBar), sampleBool(0.4) && makePanel(sampleBool(0.5) ? makeMenuBar : makeTabs),
  makeBody(innerWidth, innerHeight));
}

function makeTaskBar() {
  const size = sampleInt(20, 44), dock = sampleBool(0.3);
  const bar = applyTheme(makePalette(pickItem(['dark', 'dark', 'light'])), () => makeRow(sampleInt(6, 24), `padding:6px 12px;position:absolute;bottom:0;overflow:hidden;`
    + (dock ? 'left:12%;border-radius:14px' : 'left:0;right:0'), !dock && sampleBool(0.5) && [makeIcon(20), makeField(sampleInt(150, 300))],
  makeArray(sampleInt(4, 12), () => makeAppIcon(size)), !dock && [makeSpacer(), makeArray(sampleInt(2, 6), () => makeIcon(16, false)), makeColumn(0, '', makeText(makeValue()), makeText(makeValue()))]));
  bar.classList.add('floating');
  return bar;
}

function makeDesktop() {
  const windows = makeArray(sampleInt(0, 2), () => {
    const width = Math.round(innerWidth * sampleFloat(0.4, 0.9)), height = Math.round(innerHeight * sampleFloat(0.45, 0.9));
    return setFloating(makeProgram(width, height, ''), width, height);
  });
  return makeDiv('height:100%', makeWallpaper(), makeIconGrid(pickItem([110, 220, innerWidth]), 'position:relative;color:#fff;text-shadow:0 1px 2px #000;padding:8px'),
    windows, makeTaskBar());
}

function makePlainPage() {
  return makeColumn(sampleInt(8, 30), `height:100%;padding:${pickItem([8, 8, sampleInt(8, 120)])}px;align-items:${pickItem(['start', 'start', 'center'])};overflow:hidden`,
    sampleBool(0.5) && makeHeading(), makeArray(sampleInt(1, 3), () => pickItem([makeForm, makeForm, makeForm, makeKeypad, makeControlRow, makeTable])(innerWidth * 0.7)));
}

function makePhone() {
  return applyTheme({ size: sampleInt(14, 17), iconSize: sampleInt(20, 26), height: sampleInt(36, 52), native: false }, () => {
    const status = makeRow(5, 'padding:8px 18px;font-weight:600;font-size:13px', makeText(`${sampleInt(1, 12)}:${sampleInt(10, 59)}`), makeSpacer(), makeArray(3, () => makeIcon(16, false)));
    const makeItem = () => setContainer(makeRow(14, `padding:${sampleInt(8, 14)}px 16px;border-bottom:1px solid ${theme.getShade(8)}`, pickItem([makeIcon, () => makeAppIcon(30), makeAvatar])(),
      makeColumn(2, '', makeText(makePhrase()), sampleBool(0.4) && makeMutedText(makeSentence(2, 4))), makeSpacer(), pickItem([() => makeToggle('switch'), () => makeGlyph('right', 14), makeIcon])()), 'row');
    if (sampleBool(0.2)) {
      return makeDiv('height:100%;color:#fff', makeWallpaper(), makeDiv('position:relative', status, makeRow(0, 'flex-wrap:wrap;font-size:12px', makeArray(sampleInt(8, 20),
        () => makeColumn(5, 'width:25%;align-items:center;padding:10px 0;overflow:hidden', makeAppIcon(58), makeText(makePhrase(1, 1)))))));
    }
    const isLabeled = sampleBool(0.6);
    return makeColumn(0, 'height:100%', makePanel(() => makeDiv('', status, makeRow(18, 'padding:12px 16px', sampleBool(0.5) ? makeGlyph('left', 22) : makeIcon(),
      makeHeading(1.2), makeSpacer(), makeArray(sampleInt(0, 3), () => makeIcon())))), sampleBool(0.5) ? makeDiv('flex:1;overflow:hidden', makeArray(12, makeItem)) : makeContent(innerWidth, innerHeight),
    sampleBool(0.7) && makePanel(() => makeRow(0, 'justify-content:space-around;padding:10px 0', makeArray(sampleInt(3, 5), () => makeColumn(3, 'align-items:center;font-size:11px',
      makeIcon(), isLabeled && setControl(makeText(makePhrase(1, 1)), { role: 'tab' }))))));
  });
}

// Small text with tight line height, in paragraphs, tables, bordered lists and buttons.
function makeDenseText() {
  const getBoxCss = () => `border:1px solid ${theme.line};background:${theme.getShade(sampleInt(0, 6))}`;
  const makeProse = width => makeNode('div', `flex:none;width:${width}px;line-height:${pickItem(['normal', 'normal', sampleFloat(1.05, 1.25)])}`,
    makeArray(sampleInt(1, 5), () => [setLabel(makeNode('span', '', makeSentence(1, 9)), 'text'), ' ',
      setControl(makeText(makePhrase(1, 1), `color:${theme.link};text-decoration:underline`), { role: 'link' }), ' ']));
  const makeCells = width => makeNode('table', `flex:none;width:${width}px;font:inherit;color:inherit;border-collapse:collapse;line-height:normal`, makeArray(sampleInt(3, 6), i =>
    makeNode('tr', i % 2 ? `background:${theme.getShade(10)}` : '', makeArray(2, () => makeNode('td', `padding:1px 3px;border:1px solid ${theme.line}`, makeText(sampleBool(0.7) ? makePhrase(1, 1) : makeValue()))))));
  const makeItems = (width, css = getBoxCss(), handleGlyph = pickItem(['sort', 'menu', 'actions'])) => makeColumn(sampleInt(2, 5), `width:${width}px`,
    makeArray(sampleInt(3, 5), () => makeRow(4, `padding:5px;${css}`, makeGlyph(handleGlyph), makeText(sampleBool(0.7) ? makePhrase(1, 1) : makeValue()))));
  const makeTwoLineButton = () => setLabel(makeNode('button', `flex:none;align-self:start;padding:${sampleInt(2, 12)}px;font-size:${sampleInt(10, 14)}px`,
    makeArray(2, () => makeDiv('', makeText(makePhrase(1, 1))))), 'button');
  const makeExpression = () => makeText(makeArray(sampleInt(2, 5), () => pickItem([sampleInt(0, 9), sampleInt(0, 99), pickItem('+-×=/')])).join(' '), `font-size:${sampleInt(18, 40)}px`);
  return makeRow(sampleInt(6, 30), 'align-items:start;height:100%;padding:4px', makeArray(innerWidth / 170, () => applyTheme({ ...makeTheme(), size: pickItem([9, 10, 10, 10, 11, 11, 12]) },
    (width = sampleInt(110, 240)) => makeColumn(sampleInt(4, 16), `width:${width + 8}px;padding:4px;overflow:hidden`,
      makeArray(10, () => pickItem([makeProse, makeProse, makeProse, makeProse, makeCells, makeItems, makeTwoLineButton, makeExpression, makeForm, makeAutocomplete, () => makeField(width * 0.8), () => makeButton()])(width))))));
}

// Training data for the icon classifier, with concepts sampled uniformly.
function makeIconSheet() {
  const makeCell = size => {
    if (sampleBool(0.04)) return makeGlyph(pickItem(Object.keys(GLYPH_PATHS)), size);
    if (sampleBool(0.02)) return pickItem([() => makeAvatar(size), () => makeDot(size * 0.7, ...pickItem([['#ff5f57', 'close'], ['#febc2e', 'minimize'], ['#28c840', 'maximize'], [sampleColor(), 'knob']]))])();
    const iconData = sampleBool(0.75) ? pickItem(pickItem(ICONS_BY_CONCEPT)) : pickItem(pickItem([...assets.icons.line, ...assets.icons.color]));
    return sampleBool(0.08) && iconData.body.includes('currentColor') ? makeTile(size * 1.4, iconData) : makeIcon(size, false, iconData);
  };
  return makeColumn(0, 'height:100%', makeArray(30, () => applyTheme(sampleBool(0.2) ? makePalette('strong') : makeTheme(), () => {
    const size = pickItem([12, 14, 16, 16, 16, 18, 20, 20, 24, 24, 32]), gap = sampleInt(3, 14);
    return makeRow(gap, 'padding:4px', makeArray(innerWidth / (size + gap), () => (sampleBool(0.06) ? makeText(makeWord()) : makeCell(size))));
  })));
}

const ICONS_BY_CONCEPT = Object.values(Object.groupBy([...assets.icons.line, ...assets.icons.color].flat().filter(entry => entry.has_concept), entry => entry.name));
const makeTooltip = () => setFloating(applyTheme(makePalette(pickItem(['dark', 'light'])), () => makeDiv('padding:5px 8px', makeText(makePhrase()))), 100, 30);
const SCENE_FACTORIES = { site: makeSite, desktop: makeDesktop, phone: makePhone, program: () => makeProgram(innerWidth, innerHeight, ''), plain: makePlainPage, icons: makeIconSheet, lines: makeLineGrid, print: makeDenseText };

function drawScreen(scene, seed) {
  seedRandom(seed);
  currentScript = sampleBool(0.68) ? 'latin' : pickItem(['hans', 'hans', 'hans', 'hant', 'hant', 'kana', 'hangul', 'cyrillic', 'accented']);
  theme = makeTheme();
  document.adoptedStyleSheets = [];
  if (scene === 'document') return drawDocument();
  const makeOverlays = () => [sampleBool(0.2) && [makeDiv(`position:absolute;inset:0;background:rgb(0 0 0 / ${sampleFloat(0, 0.5)})`), makeDialog()],
    sampleBool(0.3) && makePopupMenu(), sampleBool(0.2) && makeTooltip()];
  document.body.style.cssText = '';
  document.body.replaceChildren(applyTheme({}, () => makeDiv('position:fixed;inset:0;overflow:hidden', SCENE_FACTORIES[scene](), !['icons', 'lines'].includes(scene) && makeOverlays())));
}
