// Negatives for the detector: photo-like images, wallpapers and charts.
function makePhoto(width, height, style = '') {
  const canvas = makeNode('canvas', `width:${width}px;height:${height}px;flex:none;${style}`);
  const sharpness = pickItem([0.1, 0.25, 0.5, 1]);
  const w = canvas.width = Math.ceil(Math.min(width * sharpness, 480));
  const h = canvas.height = Math.ceil(Math.min(height * sharpness, 360));
  const context = canvas.getContext('2d', { willReadFrequently: true });
  const hue = sampleInt(0, 359), spread = pickItem([15, 40, 180]), saturation = sampleInt(5, 90);
  const sampleHue = alpha => formatHsl(hue + sampleInt(-spread, spread), saturation + sampleInt(-10, 10), sampleInt(8, 92), alpha);
  const makeGradient = (alpha, x = 0, y = 0, extent = w) => {
    const gradient = context.createLinearGradient(x, y, x + sampleFloat(-extent, extent), y + sampleFloat(1, extent));
    [0, 1].forEach(stop => gradient.addColorStop(stop, sampleHue(alpha)));
    return gradient;
  };
  context.fillStyle = makeGradient(1);
  context.fillRect(0, 0, w, h);
  // Overlapping shapes with sizes on a power law have the edges and textures of a photograph.
  const count = pickItem([0, 4, 12, 60, 250, 700]);
  makeArray(count, i => {
    const r = w * 0.5 * sampleFloat(0.3, 1) / (1 + i) ** 0.6, x = sampleFloat(0, w), y = sampleFloat(0, h);
    context.fillStyle = context.strokeStyle = makeGradient(sampleFloat(0.25, 1), x, y, r * 2);
    context.beginPath();
    if (sampleBool(0.5)) context.ellipse(x, y, r, r * sampleFloat(0.1, 1), sampleFloat(0, 3), 0, 7);
    else makeArray(sampleInt(3, 6), () => context.lineTo(x + sampleFloat(-r, r) * 1.5, y + sampleFloat(-r, r) * 1.5));
    sampleBool(0.88) ? context.fill() : context.stroke();
  });
  return canvas;
}

function makeWallpaper() {
  const sampleBackground = () => formatHsl(sampleInt(0, 359), sampleInt(10, 90), sampleInt(15, 92));
  if (sampleBool(0.65)) return makePhoto(innerWidth, innerHeight, 'position:absolute;inset:0');
  const shape = pickItem([`linear-gradient(${sampleInt(0, 360)}deg,`, `radial-gradient(at ${sampleInt(0, 100)}% ${sampleInt(0, 100)}%,`]);
  return makeDiv(`position:absolute;inset:0;background:${shape}${sampleBackground()},${sampleBackground()})`);
}

function makeChart(width) {
  const color = sampleColor(), height = sampleInt(60, 150), bar = sampleInt(8, 30);
  return makeRow(sampleInt(2, 12), `height:${height}px;align-items:end;border:solid ${theme.line};border-width:0 0 1px 1px;padding:0 6px;`
    + `max-width:${width}px;overflow:hidden`, makeArray(sampleInt(5, 16), () => makeDiv(`width:${bar}px;height:${sampleInt(25, 100)}%;background:${color}`)));
}
