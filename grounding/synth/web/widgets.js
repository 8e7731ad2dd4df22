// Factories for single controls, styled by the current theme.
const makeText = (content, style = '') => setLabel(makeNode('span', `white-space:nowrap;${style}`, content), 'text');
const makeMutedText = content => makeText(content, `color:${theme.muted};font-size:${Math.max(9, theme.size - sampleInt(0, 2))}px`);
const makeLink = content => setControl(makeText(content, `color:${theme.link};${sampleBool(0.3) ? 'text-decoration:underline' : ''}`), { role: 'link' });
const makeSeparator = () => makeDiv(`flex:none;align-self:stretch;min-width:1px;min-height:1px;background:${theme.line}`);

function makeSvg(body, width, height, size, style = '') {
  const container = makeDiv(`flex:none;width:${size}px;height:${size}px;${style}`);
  container.innerHTML = `<svg viewBox="0 0 ${width} ${height}" width="100%" height="100%" style="display:block"><g>${body}</g></svg>`;
  return container;
}

function makeIcon(size = theme.iconSize, isColored = sampleBool(theme.colorIconRatio), iconData = pickItem(isColored ? theme.colorIcons : theme.icons)) {
  const { name, body, width, height } = iconData;
  const tint = sampleBool(0.12) ? `color:${sampleColor()}` : sampleBool(0.25) ? `opacity:${sampleFloat(0.3, 0.8)}` : '';
  const container = makeSvg(body, width, height, size, tint);
  setLabel(container.querySelector('g'), 'icon', { text: name });
  return container;
}

const GLYPH_PATHS = {
  down: 'M3 5.5l5 5 5-5', right: 'M5.5 3l5 5-5 5', left: 'M10.5 3l-5 5 5 5', close: 'M3 3l10 10M13 3L3 13', minimise: 'M3 8h10',
  maximise: 'M3 3h10v10H3z', plus: 'M2 8h12M8 2v12', menu: 'M2 4h12M2 8h12M2 12h12', tick: 'M3 8.5l3.5 3.5L13 4.5',
  sort: 'M4.5 6L8 2.5 11.5 6M4.5 10L8 13.5 11.5 10', search: 'M10 10l4 4M11 6.5a4.5 4.5 0 1 0 0 .01', drop: 'M4 6h8l-4 4.5z',
  raise: 'M4 10h8l-4-4.5z', back: 'M10 4v8L5.5 8z', forward: 'M6 4v8l4.5-4z',
  restore: 'M3 5.5h7.5V13H3zM5.5 5.5V3H13v7.5h-2.5', more: 'M2.5 8h1M7.5 8h1M12.5 8h1', actions: 'M8 2.5v1M8 7.5v1M8 12.5v1',
};

const GLYPH_CONCEPTS = {
  down: 'expand', drop: 'expand', right: 'next', left: 'previous', minimise: 'minimize', maximise: 'maximize', plus: 'add', tick: 'check',
  actions: 'more', raise: 'collapse', back: 'previous', forward: 'next',
};

// A toolkit's built-in glyph, such as an arrow or a close symbol.
function makeGlyph(name, size = theme.size, isLabeled = true) {
  const weight = name === 'more' || name === 'actions' ? 2.4 : sampleFloat(1, 2.2);
  const container = makeSvg(`<path d="${GLYPH_PATHS[name]}" fill="${['drop', 'raise', 'back', 'forward'].includes(name) ? 'currentColor' : 'none'}" stroke="currentColor"`
    + ` stroke-width="${weight}" stroke-linecap="round"/>`, 16, 16, size);
  if (isLabeled) setLabel(container.querySelector('g'), 'icon', { text: GLYPH_CONCEPTS[name] ?? name });
  return container;
}

const makeAppIcon = size => (sampleBool(0.55) ? makeIcon(size, true, pickItem(pickItem(assets.icons.color))) : makeTile(size, pickItem(theme.icons)));

function makeTile(size, { name, body, width, height }) {
  return setLabel(makeSvg(body, width, height, size, `padding:${size * sampleFloat(0.12, 0.24)}px;border-radius:${pickItem([12, 22, 50])}%;`
    + `color:#fff;background:linear-gradient(${sampleColor()},${sampleColor()})`), 'icon', { text: name });
}

const makeAvatar = (size = sampleInt(20, 48)) => setLabel(makePhoto(size, size, `border-radius:${pickItem([50, 50, 12])}%`), 'icon', { text: 'avatar' });
const makeDot = (size, color, name) => setLabel(makeDiv(`flex:none;width:${size}px;height:${size}px;border-radius:50%;background:${color}`), 'icon', { text: name });

function getButtonCss(kind = theme.button) {
  const { getShade, line, accent, radius, dark } = theme;
  return `border-radius:${kind === 'bevel' ? 0 : radius}px;` + {
    filled: `background:${sampleBool(0.7) ? accent : sampleColor()};color:#fff`,
    outline: `border:1px solid ${sampleBool(0.7) ? line : accent}`,
    soft: `background:${getShade(sampleInt(6, 16))}`,
    raised: `border:1px solid ${line};background:linear-gradient(${getShade(dark ? 12 : -sampleInt(0, 8))},${getShade(sampleInt(0, 8))});`
      + `box-shadow:0 1px ${sampleInt(0, 2)}px #0002`,
    bevel: `border:2px outset ${getShade(12)};background:${getShade(8)}`,
  }[kind];
}

function makeButton(content = makePhrase(1, 2)) {
  if (theme.native) return setLabel(makeNode('button', `flex:none;${sampleBool(0.5) ? 'font:inherit' : ''}`, makeText(content)), 'button');
  const css = getButtonCss(sampleBool(0.3) ? 'filled' : theme.button);
  const fontCss = `font-weight:${pickItem([400, 400, 600])};${sampleBool(0.08) ? 'text-transform:uppercase' : ''}`;
  return setLabel(makeRow(sampleInt(4, 8), `justify-content:center;height:${theme.height}px;padding:0 ${sampleInt(7, 24)}px;${css};${fontCss};`
    + `min-width:${pickItem([0, 0, 0, 70, 90, sampleInt(100, 300)])}px;opacity:${sampleBool(0.08) ? 0.5 : 1}`,
  sampleBool(0.2) && makeIcon(), makeText(content), sampleBool(0.05) && makeGlyph('drop')), 'button');
}

// A text button without a frame, as in Material Design and iOS.
const makeFlatButton = () => setControl(makeRow(6, `padding:6px 10px;color:${theme.link};font-weight:600;${sampleBool(0.6) ? 'text-transform:uppercase' : ''}`,
  makeText(makePhrase(1, 1))), { role: 'button' });

function makeIconButton(hasBorder) {
  if (!hasBorder && sampleBool(0.05)) {
    const css = `padding:4px;border-radius:${Math.min(6, theme.radius)}px;background:${sampleBool(0.6) ? theme.getShade(sampleInt(12, 22)) : theme.accent.replace('/ 1', '/ .3')}`;
    return setControl(setLabel(makeRow(0, css, makeIcon()), 'button'), { selected: true });
  }
  const side = Math.max(theme.height, theme.iconSize + 8);
  const child = sampleBool(0.12) ? makeGlyph(pickItem(Object.keys(GLYPH_PATHS))) : makeIcon();
  const container = makeRow(0, `justify-content:center;${hasBorder ? `width:${side}px;height:${side}px;${getButtonCss()}` : 'padding:2px'}`, child);
  return hasBorder ? setLabel(container, 'button') : container;
}

function getFieldCss(focused) {
  const { fieldBackground, radius, getShade } = theme;
  const border = focused ? `${sampleInt(1, 2)}px solid ${theme.accent}` : `1px solid ${theme.line}`;
  return {
    boxed: `background:${fieldBackground};border:${border};border-radius:${radius}px;${focused && sampleBool(0.4) ? 'box-shadow:0 0 0 3px #39f5' : ''}`,
    filled: `background:${getShade(sampleInt(4, 11))};border-radius:${radius}px`,
    underlined: `background:${getShade(sampleInt(2, 6))};border-bottom:1px solid ${focused ? theme.accent : theme.muted}`,
    sunken: `background:${fieldBackground};border:2px inset ${getShade(15)}`,
  }[theme.field];
}

const getNativeCss = focused => `background:Field;color:FieldText;border:1px solid #767676;border-radius:2px;`
  + (focused ? 'outline:2px solid FieldText;outline-offset:-1px;' : '');

function makeField(width = sampleBool(0.15) ? sampleInt(340, 900) : sampleInt(50, 340), lines = 1, focused = sampleBool(0.18)) {
  const content = pickItem([
    () => null, () => null, () => null, () => makeText(makePhrase(1, 4), `color:${theme.muted}`), () => makeText(makePhrase(1, 3), `color:${theme.muted}`),
    () => makeText(makeValue()), () => makeText(makePhrase()), () => makeText(sampleBool(0.5) ? pickItem('•●').repeat(sampleInt(4, 12)) : makeValue()),
  ])();
  const caret = focused && makeDiv(`flex:none;width:1px;height:1.15em;background:currentColor`);
  const lineHeight = theme.native && sampleBool(0.6) ? theme.size + 8 : theme.height;
  const shape = lines > 1 ? `height:${lines * theme.size * 1.4 + 12}px;align-items:start;padding:6px;border-radius:${Math.min(8, theme.radius)}px`
    : `height:${lineHeight}px;padding:0 ${theme.native ? 2 : sampleInt(4, 12)}px`;
  return setLabel(makeRow(0, `width:${width}px;max-width:100%;overflow:hidden;${theme.native ? getNativeCss(focused) : getFieldCss(focused)};${shape}`,
    lines === 1 && sampleBool(0.17) && makeDiv('margin-right:6px', sampleBool(0.6) ? makeGlyph('search') : makeIcon()), content, caret, makeSpacer(),
    lines === 1 && sampleBool(0.12) && (sampleBool(0.5) ? makeIcon() : makeGlyph(pickItem(['search', 'close'])))), 'field', { focused });
}

function makeSelect(width = pickItem([0, sampleInt(70, 260)])) {
  const css = theme.native ? `${getNativeCss(false)}${sampleBool(0.6) && !theme.dark ? 'background:#efefef' : ''}`
    : sampleBool(0.6) ? getFieldCss(sampleBool(0.1)) : getButtonCss(pickItem(['raised', 'outline', 'soft']));
  return setLabel(makeRow(3, `min-width:${width}px;height:${theme.native ? theme.size + sampleInt(6, 14) : theme.height}px;`
    + `padding:0 ${theme.native ? 3 : sampleInt(4, 10)}px;${css}`, !sampleBool(0.06) && makeText(sampleBool(0.8) ? makePhrase(1, 2) : makeValue()), makeSpacer(),
  makeGlyph(theme.native ? 'down' : pickItem(['down', 'down', 'drop', 'sort']), theme.size - sampleInt(0, 2), false)), 'select');
}

function makeSpinButton() {
  const css = `justify-content:center;width:${theme.size + 3}px;height:${theme.height / 2 - 1}px;${sampleBool(0.6) ? `${getButtonCss(pickItem(['raised', 'soft', 'bevel']))};border-radius:0` : ''}`;
  const arrows = ['raise', 'drop'].map(name => makeRow(0, css, makeGlyph(name, Math.min(theme.size, theme.height / 2 + 2), false)));
  return setControl(setLabel(makeRow(0, `width:${sampleInt(56, 130)}px;height:${theme.height}px;padding-left:5px;overflow:hidden;${getFieldCss(false)};border-radius:${Math.min(4, theme.radius)}px`,
    makeText(`${sampleInt(0, pickItem([9, 99, 999]))}`), makeSpacer(), makeColumn(0, '', arrows)), 'field'), { role: 'spinbutton' });
}

// A scroll bar with arrow buttons, which have the size and frame of a checkbox.
function makeScrollBar(isVertical = true) {
  const side = sampleInt(13, 19), css = `${getButtonCss(pickItem(['bevel', 'raised', 'outline', 'soft']))};border-radius:${pickItem([0, 0, 2])}px`;
  const hasFrame = sampleBool(0.75), isDisabled = sampleBool(0.35), glyphSize = side * sampleFloat(0.65, 0.9);
  const faceCss = hasFrame ? `${css};${!theme.dark && sampleBool(0.5) ? `background:${pickItem(['#fff', '#f5f5f5', '#d4d0c8'])}` : ''}` : '';
  const [first, last] = (isVertical ? ['raise', 'drop'] : ['back', 'forward']).map(name => {
    const glyph = makeGlyph(name, glyphSize);
    const arrow = makeRow(0, `justify-content:center;width:${side}px;height:${side}px;${faceCss};${isDisabled ? `color:${theme.muted}` : ''}`, glyph);
    return hasFrame ? setControl(setLabel(arrow, 'button'), { disabled: isDisabled }) : arrow;
  });
  const thumb = !isDisabled && makeDiv(`flex:0 1 ${sampleInt(30, 200)}px;${hasFrame ? faceCss : `background:${theme.getShade(22)}`}`);
  return (isVertical ? makeColumn : makeRow)(0, `align-items:stretch;background:${theme.getShade(sampleInt(0, 7))}`,
    first, makeDiv(`flex:${pickItem([0, nextRandom()])}`), thumb, makeSpacer(), last);
}

function makeToggle(kind) {
  const checked = sampleBool(0.45), size = Math.round(theme.size * sampleFloat(0.95, 1.35));
  let element;
  if (kind === 'switch') {
    const knob = size + sampleInt(-4, 4), hollow = !checked && sampleBool(0.3);
    element = makeRow(0, `width:${(knob + 4) * sampleFloat(1.65, 2.1)}px;padding:2px;border-radius:20px;justify-content:${checked ? 'end' : 'start'};`
      + (hollow ? `border:1px solid ${theme.muted}` : `background:${checked ? theme.accent : theme.getShade(sampleInt(14, 35))}`),
    makeDiv(`width:${knob}px;height:${knob}px;border-radius:50%;background:${hollow ? theme.muted : '#fff'}`));
  } else if (theme.native || sampleBool(0.15)) {
    element = Object.assign(makeNode('input', `flex:none;margin:0;${sampleBool(0.4) ? `width:${size}px;height:${size}px` : ''}`), { type: kind, checked });
  } else {
    const solid = checked && sampleBool(0.65);
    const child = kind === 'radio' ? makeDiv(`width:${size / 2.2}px;height:${size / 2.2}px;border-radius:50%;background:currentColor`)
      : makeGlyph('tick', size - 2, false);
    element = makeRow(0, `justify-content:center;width:${size}px;height:${size}px;border-radius:${kind === 'radio' ? 20 : Math.min(4, theme.radius)}px;`
      + (solid ? `background:${theme.accent};color:#fff` : `background:${theme.fieldBackground};border:${pickItem([1, 1, 2])}px solid ${theme.getShade(sampleInt(20, 60))}`),
    checked && child);
  }
  return setLabel(element, kind, { checked });
}

const makeLabeledToggle = kind => makeRow(sampleInt(3, 9), '', makeToggle(kind), makeText(makePhrase(1, 4)));

function makeSlider() {
  const makeTrack = style => makeDiv(`height:4px;border-radius:2px;${style}`);
  if (theme.native) return setLabel(Object.assign(makeNode('input', `flex:none;width:${sampleInt(90, 260)}px`), { type: 'range', value: sampleInt(0, 100) }), 'slider');
  return setLabel(makeRow(0, `width:${sampleInt(80, 220)}px;min-height:10px`, makeTrack(`flex:${nextRandom()};background:${theme.accent}`),
    sampleBool(0.7) && makeDot(sampleInt(11, 18), theme.accent, 'knob'), makeTrack(`flex:${nextRandom()};background:${theme.line}`)), 'slider');
}

const makeBadge = () => makeDiv(`flex:none;padding:1px 6px;border-radius:${pickItem([3, 12])}px;font-size:${Math.max(9, theme.size - 2)}px;`
  + (sampleBool(0.5) ? `background:${sampleColor()};color:#fff` : `background:${theme.getShade(10)}`), makeText(sampleBool(0.6) ? `${sampleInt(0, 99)}` : makeWord()));

// A row of buttons that share their edges.
function makeButtonGroup() {
  const css = getButtonCss(pickItem(['outline', 'raised', 'soft'])), hasIcon = sampleBool(0.5), pad = hasIcon ? sampleInt(3, 10) : sampleInt(8, 20);
  return makeRow(0, '', makeArray(sampleInt(2, 5), () => setLabel(makeRow(0, `height:${theme.height}px;padding:0 ${pad}px;${css};border-radius:0;`
    + `border-right:1px solid ${theme.line}`, hasIcon ? makeIcon() : makeText(makePhrase(1, 1))), 'button')));
}

const makeControl = () => pickItem([makeButton, makeButton, makeField, makeSelect, () => makeLabeledToggle('checkbox'), () => makeToggle('switch'), makeSlider, makeBadge, makeButtonGroup,
  makeSpinButton, makeFlatButton,
  () => makeLink(makePhrase()), () => makeIconButton(sampleBool(0.4)), () => makeMutedText(makeValue())])();
