// Matching a query against an item's number, name, description, words and quotes.

const WHOLE_WORD = 0;
const FORM_OF_WORD = 1;
const START_OF_WORD = 2;
const INSIDE_WORD = 3;
const IN_QUOTE = 4; // added to those
const NO_MATCH = Infinity;

// Accents, Hebrew and Arabic vowel marks, the hamza, and the stroke that lengthens a word.
const OPTIONAL_SIGNS = /[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0621\u0640\u064b-\u065f\u0670]/g;
// Arabic letters that are often typed as another: forms of alef, yeh, heh and kaf.
const TYPED_AS = { "\u0671": "\u0627", "\u0649": "\u064a", "\u06cc": "\u064a", "\u0629": "\u0647", "\u06a9": "\u0643" };
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const MIN_STEM = 3;
const SEPARATORS = /[^\p{L}\p{M}\p{N}]+/u;

// Those, case and full-width forms make no difference.
const simplified = (text) =>
  text
    .normalize("NFKD")
    .replace(OPTIONAL_SIGNS, "")
    .replace(/[\u0600-\u06ff]/g, (letter) => TYPED_AS[letter] ?? letter)
    .toLowerCase();
const termsOf = (query) => simplified(query).split(/[\s,\u060c\u3001]+/).filter(Boolean);
// Punctuation is dropped only if the query finds nothing as typed, since "c#" needs its own.
const bareTermsOf = (query) => simplified(query).split(SEPARATORS).filter(Boolean);

// "cluster 7", "#cluster-7" and "cluster7" all ask for a title, and so may a bare "7".
function hasTitle(node, query, byNumberAlone) {
  const [kind, number] = node.title.split(" ");
  const asked = bareTermsOf(query).join(" ");
  return asked === node.title || asked === kind + number || (byNumberAlone && asked === number);
}

// As in the lists of words: forms share a stem, and a longer stem allows longer endings.
function areForms(first, second) {
  let stem = 0;
  while (stem < first.length && first[stem] === second[stem]) stem++;
  const [shorter, longer] = [first.length - stem, second.length - stem].sort((a, b) => a - b);
  return shorter <= stem - MIN_STEM && longer <= 2 * stem - MIN_STEM && !/\d/.test(first + second);
}

const simplifiedTexts = new Map();

function closeness(text, term) {
  if (!simplifiedTexts.has(text)) simplifiedTexts.set(text, simplified(text));
  const simple = simplifiedTexts.get(text);
  if (!simple.includes(term.slice(0, MIN_STEM))) return NO_MATCH;
  const words = [simple, ...simple.split(SEPARATORS)];
  if (words.includes(term)) return WHOLE_WORD;
  if (words.slice(1).some((word) => areForms(word, term))) return FORM_OF_WORD;
  if (words.some((word) => word.startsWith(term))) return START_OF_WORD;
  return simple.includes(term) ? INSIDE_WORD : NO_MATCH;
}

// Running text has "ice" in every "service", so there a match must start a word.
function closenessInText(text, term) {
  const found = closeness(text, term);
  return found === INSIDE_WORD && !UNSPACED.test(term) ? NO_MATCH : found;
}

const holdsAny = (text, terms, measure = closeness) => terms.some((term) => measure(text, term) !== NO_MATCH);
const quotesOf = (node) =>
  [...node.rows, ...(node.changes ?? []).flatMap((change) => change.quote ?? [])].map((key) => data.excerpts[key]);

// Return keys that sort the best match first, or null unless the node matches every term.
function rankOf(node, terms) {
  const special = (node.changes ?? []).flatMap((change) => change.words ?? []);
  const texts = [node.label ?? node.name, ...node.words, ...special];
  let distance = 0;
  let position = 0;
  for (const term of terms) {
    const distances = [
      ...texts.map((text) => closeness(text, term)),
      closenessInText(node.description ?? "", term),
      ...quotesOf(node).map((text) => IN_QUOTE + closenessInText(text, term)),
    ];
    const least = Math.min(...distances);
    if (least === NO_MATCH) return null;
    distance += least;
    position += distances.indexOf(least);
  }
  return [distance, position, node.clusters];
}

function bestMatches(nodes, terms) {
  return nodes
    .map((node) => ({ node, keys: rankOf(node, terms) }))
    .filter(({ keys }) => keys)
    .sort((a, b) => a.keys.map((key, place) => key - b.keys[place]).find(Boolean) ?? 0)
    .map(({ node }) => node);
}
