// Random themes for windows and panels: colors, fonts, border radius and spacing.
let theme = {};

const formatHsl = (h, s, l, a = 1) => `hsl(${h} ${s}% ${Math.max(0, Math.min(100, l))}% / ${a})`;
const sampleColor = () => formatHsl(sampleInt(0, 359), sampleInt(35, 95), sampleInt(35, 62));

function makePalette(tone) {
  const hue = sampleInt(0, 359);
  const dark = tone !== 'light';
  const saturation = tone === 'strong' ? sampleInt(35, 90) : pickItem([0, 0, 0, sampleInt(0, 15), sampleInt(5, 45)]);
  const lightness = { light: pickItem([100, 100, 100, 98, 96, 94, 92, sampleInt(80, 100)]), dark: sampleInt(3, 26), strong: sampleInt(22, 46) }[tone];
  const getShade = amount => formatHsl(hue, saturation, lightness + (dark ? amount : -amount));
  const accentHue = sampleBool(0.55) ? sampleInt(200, 225) : sampleInt(0, 359);
  return {
    dark, getShade, background: getShade(0),
    foreground: formatHsl(hue, saturation / 3, dark ? sampleInt(78, 100) : pickItem([0, 10, 15, 20, sampleInt(0, 36)])),
    muted: getShade(sampleInt(28, 55)), line: getShade(pickItem([sampleInt(7, 16), sampleInt(12, 28), sampleInt(20, 55)])),
    fieldBackground: dark ? getShade(sampleInt(-8, 10)) : sampleBool(0.85) ? '#fff' : getShade(sampleInt(2, 7)),
    accent: formatHsl(accentHue, sampleInt(55, 100), sampleInt(34, 54)), link: formatHsl(accentHue, sampleInt(55, 100), dark ? sampleInt(66, 80) : sampleInt(30, 48)),
  };
}

function makeTheme() {
  const size = pickItem([10, 11, 12, 12, 12, 13, 13, 13, 14, 14, 14, 15, 16, 16, 17, 19]);
  return {
    ...makePalette(sampleBool(0.74) ? 'light' : 'dark'), size,
    font: pickItem(sampleBool(0.9) ? assets.fonts.sans : sampleBool(0.7) ? assets.fonts.display : assets.fonts.mono),
    radius: pickItem([0, 0, 2, 3, 4, 4, 5, 6, 8, 12, 40]), gap: sampleInt(3, 14), height: Math.round(size * sampleFloat(1.55, 2.8)),
    native: sampleBool(0.2), titleCase: sampleBool(0.4), icons: pickItem(assets.icons.line), colorIcons: pickItem(assets.icons.color), colorIconRatio: pickItem([0, 0, 0.1, 0.5, 0.95]),
    iconSize: Math.round(size * sampleFloat(1.05, 1.65)), button: pickItem(['filled', 'outline', 'soft', 'raised', 'raised', 'bevel']),
    field: pickItem(['boxed', 'boxed', 'boxed', 'boxed', 'boxed', 'filled', 'underlined', 'sunken']),
  };
}

// Calls `factory` with `overrides` applied to the theme, and gives the result that theme's colors and font.
function applyTheme(overrides, factory) {
  const parent = theme;
  theme = { ...theme, ...overrides };
  const element = factory();
  element.style.cssText = `background:${theme.background};color:${theme.foreground};font:${theme.size}px/1.3 "${theme.font}",sans-serif;`
    + `color-scheme:${theme.dark ? 'dark' : 'light'};${element.style.cssText}`;
  theme = parent;
  return element;
}

const makePanel = factory => applyTheme(sampleBool(0.3) ? makePalette(pickItem(['dark', 'strong', 'light'])) : { background: theme.getShade(sampleInt(0, 8)) }, factory);
