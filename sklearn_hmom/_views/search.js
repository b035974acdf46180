// Matching a query against a node's number, name and words.

const WHOLE_WORD = 0;
const START_OF_WORD = 1;
const INSIDE_WORD = 2;
const NO_MATCH = Infinity;

// Case, accents and full-width forms make no difference.
const simplified = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const termsOf = (query) => simplified(query).split(/[\s,\u060c\u3001]+/).filter(Boolean);

function closeness(text, term) {
  const simple = simplified(text);
  if (!simple.includes(term)) return NO_MATCH;
  const words = [simple, ...simple.split(/[^\p{L}\p{M}\p{N}]+/u)];
  if (words.includes(term)) return WHOLE_WORD;
  return words.some((word) => word.startsWith(term)) ? START_OF_WORD : INSIDE_WORD;
}

const holdsAny = (text, terms) => terms.some((term) => closeness(text, term) !== NO_MATCH);

// Return keys that sort the best match first, or null unless the node matches every term.
function rankOf(node, terms) {
  const asked = terms.join("");
  const [kind, number] = node.title.split(" ");
  if (asked === number || asked === kind + number) return [-1, 0, node.clusters];
  const texts = [node.name, ...node.words];
  let distance = 0;
  let position = 0;
  for (const term of terms) {
    const distances = texts.map((text) => closeness(text, term));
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
