// The `lines` scene: OCR training text that covers many fonts and the whole alphabet.
const PRINTABLE = listCharacters(0x21, 0x7e);
const ACCENTS = { a: 'àáâäãå', e: 'éééèêë', i: 'íîïì', o: 'óôöõøò', u: 'üúùû', n: 'ñ', c: 'ç', s: 'ß' };
// Outside the OCR alphabet: the recognizer must output its unknown class, not the most similar letter.
const RARE_ACCENTS = { a: 'ąăāæạảấ', c: 'čć', d: 'ďđ', e: 'ęěėēếệ', g: 'ğ', i: 'ıī', l: 'ł', n: 'ńň', o: 'őœơộ', r: 'ř', s: 'śşš', t: 'ťț', u: 'ůűūư', y: 'ý', z: 'źżž' };
const RARE_SYMBOLS = [...'✓★☆↑↓≤≥≠§¶½²³µ₹₩₽¢¿¡▶▼●■'];
const makeAccentedTerm = (table, probability) => pickItem([capitalizeText, input => input])(makeTerm().replace(/./g, letter => (table[letter] && sampleBool(probability) ? pickItem(table[letter]) : letter)));
const OTHER_LETTERS = [listCharacters(0x3b1, 0x3c9), listCharacters(0x5d0, 0x5ea), listCharacters(0x627, 0x64a), listCharacters(0xe01, 0xe2e), listCharacters(0x915, 0x939)];
const makeDigits = (low, high) => makeArray(sampleInt(low, high), () => sampleInt(0, 9)).join('');
// The dictionary has its frequent words first, so sampling favors low indices.
const makeTerm = () => (sampleBool(0.28) ? pickItem(WORDS) : sampleBool(0.1) ? pickItem(assets.terms.english) : assets.dictionary[Math.floor(nextRandom() ** 2 * assets.dictionary.length)]);
const makeAcronym = () => makeArray(sampleInt(2, 5), () => pickItem(listCharacters(0x41, 0x5a))).join('');

const TOKEN_FACTORIES = [
  makeValue, makeValue, makeAcronym, makeAcronym, () => capitalizeText(makeTerm()), () => capitalizeText(makeTerm()), () => makeTerm().toUpperCase(),
  () => makeDigits(1, 6), () => `${sampleInt(1, 999)},${makeDigits(3, 3)}`, () => `${pickItem(['', '', '-', '+', 'v', '$'])}${sampleInt(0, 99)}.${makeDigits(1, 3)}`,
  () => `${sampleInt(1, 12)}:${makeDigits(2, 2)} ${pickItem(['AM', 'PM', 'am', 'pm'])}`, () => `${sampleInt(1, 99)}${pickItem(['k', 'K', 'M', 'x', 'th', 'st', 'h', 'd', 'm', 's', '°', '°C', '+', 'GB'])}`,
  () => makeAcronym().slice(0, sampleInt(1, 3)) + pickItem(['', '', '-']) + makeDigits(1, 4), () => makeArray(sampleInt(4, 8), () => pickItem('0123456789abcdef')).join(''),
  () => makeTerm() + capitalizeText(makeTerm()), () => capitalizeText(makeTerm()) + pickItem([capitalizeText(makeTerm()), makeAcronym()]), () => makeTerm() + pickItem([...'_-./\\=:@', '::', '->']) + makeTerm(),
  () => makeTerm() + pickItem(['()', '();', '[0]', `(${makeTerm()})`, '.com', '.org', '.js', '.html', '.docx', '®', '™', '*']),
  () => makeTerm() + pickItem(['\'', '’']) + pickItem(['s', 's', 't', 'll', 're']), () => pickItem(['I', 'I\'m', 'I\'ll', 'AI', 'ID', 'II', 'iOS', 'UI', 'a', 'A']),
  () => makeTerm() + pickItem([...',,,,....::;?!…', '...', '...']), () => makeTerm() + pickItem([...',,..::?']),
  () => { const [open, close] = pickItem(['()', '()', '[]', '""', '\'\'', '“”', '‘’', '{}', '<>', '«»']); return open + makeTerm() + close; },
  () => pickItem([...'&&&--||//+=><–—·•›»×©→←#*~']), () => `${pickItem(['Ctrl', 'Alt', 'Shift', 'Ctrl+Shift'])}+${pickItem([makeAcronym()[0], `F${sampleInt(1, 12)}`])}`,
  () => makeArray(sampleInt(1, 5), () => pickItem(PRINTABLE)).join(''),
  () => makeAccentedTerm(ACCENTS, 0.3), () => (sampleBool(0.7) ? makeAccentedTerm(RARE_ACCENTS, 0.2) : pickItem(RARE_SYMBOLS) + pickItem(['', makeDigits(1, 3)])),
];

function makeNonLatinLine() {
  currentScript = pickItem(['hans', 'hans', 'hant', 'kana', 'hangul', 'cyrillic', 'cyrillic']);
  const alphabet = sampleBool(0.12) && pickItem(OTHER_LETTERS);
  const content = alphabet ? makeArray(sampleInt(2, 8), () => pickItem(alphabet)).join('') : sampleBool(0.2) ? makeWord() : makePhrase(1, 2);
  currentScript = 'latin';
  return sampleBool(0.25) ? pickItem([`${content}(${makeAcronym()[0]})`, `${sampleInt(1, 99)}${content[0]}`, `${makeTerm()} ${content[0]}`, `${content}：`, `${content} ${makeValue()}`]) : content;
}

function makeTextLine() {
  if (sampleBool(0.09)) return makeNonLatinLine();
  if (sampleBool(0.07)) return pickItem(sampleBool(0.5) ? assets.keys : PRINTABLE);
  if (sampleBool(0.004)) return '•'.repeat(sampleInt(4, 12));
  const style = pickItem([input => input, input => input, input => input, capitalizeText]);
  const line = makeArray(pickItem([1, 1, 2, 2, 3, 3, 4]), () => (sampleBool(0.36) ? pickItem(TOKEN_FACTORIES)() : style(makeTerm()))).join(' ').slice(0, 32).trim();
  return sampleBool(0.07) ? line.toUpperCase() : sampleBool(0.45) ? capitalizeText(line) : line;
}

function makeLineGrid() {
  currentScript = 'latin';
  const makeCell = () => {
    const content = makeTextLine(), index = sampleInt(0, Math.min(content.length - 1, 3));
    const line = makeText(content, pickItem(['', '', '', '', '', `color:${theme.muted}`, `color:${theme.link}`]) + (sampleBool(0.05) ? ';text-decoration:underline' : ''));
    if (sampleBool(0.04)) line.replaceChildren(content.slice(0, index), makeNode('u', '', content[index]), content.slice(index + 1));  // access key
    return line;
  };
  return makeColumn(0, 'height:100%', makeArray(innerHeight / 30, () => applyTheme({ ...makeTheme(), ...(sampleBool(0.12) && makePalette('strong')), size: pickItem([10, 11, 11, 12, 12, 12, 13, 13, 13, 14, 14, 15, 16, 18, 22]) }, () => {
    const fontCss = `font-weight:${pickItem([400, 400, 400, 400, 400, 300, 500, 600, 700, 700])};font-style:${sampleBool(0.07) ? 'italic' : 'normal'};`
      + `letter-spacing:${pickItem([0, 0, 0, 0, sampleFloat(-0.04, 0.08)])}em;word-spacing:${pickItem([0, 0, sampleFloat(-0.04, 0.12)])}em;line-height:${sampleFloat(1.15, 1.6)}`;
    return makeDiv('flex:none', makeDiv(`padding:2px 6px;${fontCss}`, makeArray(2, () => makeRow(sampleInt(8, 18), '', makeArray(innerWidth / theme.size / 6.5, makeCell)))));
  })));
}
