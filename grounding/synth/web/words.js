// Random text. Most of it is meaningless, because the detector learns only shapes.
const WORDS = assets.words.split(' ');
const listCharacters = (first, last) => makeArray(last - first + 1, i => String.fromCharCode(first + i));
const ALPHABETS = {
  hans: [...assets.hanzi.hans],
  hant: [...assets.hanzi.hant],
  kana: [...listCharacters(0x3042, 0x3093), ...listCharacters(0x30a2, 0x30f3), ...assets.hanzi.hant.slice(0, 80)],
  hangul: listCharacters(0xac00, 0xd7a3),
  cyrillic: listCharacters(0x430, 0x44f),
  accented: [...'aeioulnrstcdmpéèüöäñçåøß'],
};
let currentScript = 'latin';
const isUnspaced = () => ['hans', 'hant', 'kana'].includes(currentScript);
const capitalizeText = text => text[0].toUpperCase() + text.slice(1);

function makeWord() {
  if (currentScript !== 'latin' && sampleBool(0.88)) {
    return makeArray(isUnspaced() || currentScript === 'hangul' ? sampleInt(1, 3) : sampleInt(2, 9), () => pickItem(ALPHABETS[currentScript])).join('');
  }
  if (sampleBool(0.75)) return pickItem(WORDS);
  return makeArray(sampleInt(1, 4), () => pickItem('bcdfghjklmnprsstttvwxyz') + pickItem('aeeiou') + (sampleBool(0.3) ? pickItem('lnrst') : '')).join('');
}

function makePhrase(low = 1, high = 3) {
  const terms = currentScript === 'latin' ? assets.terms.english : isUnspaced() && assets.terms.chinese;
  if (terms && low === 1 && sampleBool(0.4)) return capitalizeText(pickItem(terms));
  const content = makeArray(sampleInt(low, high), makeWord);
  return capitalizeText((theme.titleCase ? content.map(capitalizeText) : content).join(isUnspaced() ? '' : ' '));
}

function makeSentence(low = 5, high = 14) {
  const content = makeArray(sampleInt(low, high), () => (sampleBool(0.06) ? makeValue() : makeWord()) + (sampleBool(0.08) ? (isUnspaced() ? '，' : ',') : ''));
  return capitalizeText(content.join(isUnspaced() ? '' : ' ')) + (isUnspaced() ? '。' : pickItem('...?!:'));
}

function makeValue() {
  const sampleTwoDigits = () => String(sampleInt(1, 28)).padStart(2, '0');
  return pickItem([
    () => `${sampleInt(0, 9)}`, () => `${sampleInt(0, 99)}`, () => `${sampleInt(100, 99999)}`, () => `${pickItem('$€£¥')}${sampleInt(1, 999)}.${sampleTwoDigits()}`,
    () => `${sampleInt(1990, 2030)}-${sampleTwoDigits()}-${sampleTwoDigits()}`, () => `${sampleTwoDigits()}/${sampleTwoDigits()}/${sampleInt(1990, 2030)}`, () => `${sampleInt(0, 23)}:${sampleTwoDigits()}`,
    () => `${sampleInt(1, 200)}%`, () => `${sampleInt(1, 900)} ${pickItem(['KB', 'MB', 'px', 'pt'])}`, () => `#${sampleInt(1, 9999)}`,
    () => `${pickItem(WORDS)}@${pickItem(WORDS)}.example`, () => `${pickItem(WORDS)}_${pickItem(WORDS)}.${pickItem(['txt', 'py', 'png', 'pdf'])}`,
    () => `https://${pickItem(WORDS)}.example/${pickItem(WORDS)}?q=${sampleInt(1, 99)}`, () => `(${sampleInt(1, 40)})`,
  ])();
}
