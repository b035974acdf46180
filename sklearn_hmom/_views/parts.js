// The page's data, and the elements and numbers that it is shown with.
// Data only ever enters the page as text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const OVERLAP = "A document counts under each theme that it mentions, so shares can add up to over 100%.";
const SHORT_QUOTE = 220; // letters, in a list
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{1e800}-\u{1eeff}]/gu;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// A size is a fraction where sample weights are.
const number = (value) =>
  value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const counted = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
// A share is never rounded to none or to all.
function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share > 0.9995 && share < 1 - 1e-9) return ">99.9%";
  const isNearEnd = (share > 0 && share < 0.0995) || (share > 0.99 && share <= 0.9995);
  return `${(100 * share).toFixed(isNearEnd ? 1 : 0)}%`;
}
const note = (text) => element("p", "note", text);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const section = (heading, parts) => (parts.length ? [element("h3", "", heading), ...parts] : []);

// Most letters decide. With dir="auto" the first one would, which may be in a handle or a link.
function directionOf(text) {
  const count = (pattern) => text.match(pattern)?.length ?? 0;
  return 2 * count(RIGHT_TO_LEFT) > count(/\p{L}/gu) ? "rtl" : "ltr";
}

function directed(made, text = made.textContent) {
  made.dir = directionOf(text);
  return made;
}

const named = (text) => directed(element("span", "", text));

function bar(value, most) {
  const made = element("span", "bar");
  made.style.setProperty("--part", value / (most || 1));
  return made;
}

// The first cell of each row is its heading.
function table(headings, rows) {
  const row = (tag, [first, ...cells]) =>
    element("tr", "", element("th", "", first), ...cells.map((cell) => element(tag, "", cell)));
  const body = element("tbody");
  for (const cells of rows) body.append(row("td", cells));
  return element("table", "", element("thead", "", row("th", headings)), body);
}

function shortened(text) {
  const letters = [...text];
  if (letters.length <= SHORT_QUOTE) return [text];
  return [`${letters.slice(0, SHORT_QUOTE).join("").replace(/\s\S{0,20}$/, "")}\u2026`];
}

// A quote with its date or segment. `written` turns its text into nodes.
function quote(key, written = (text) => [text]) {
  const made = element("blockquote", "", directed(element("p", "", ...written(data.excerpts[key]))));
  if (data.captions[key]) made.append(element("small", "", named(data.captions[key])));
  made.title = `Row ${parseInt(key)} of the data, counted from 0`;
  return made;
}

// The items of the page. A theme is a leaf of the tree, or a classifier's class.
const hasCategories = data.nodes.some((node) => node.isCategory);
const nodes = inReadingOrder(data.nodes);
const root = nodes[0];
const classes = data.classes.map((item) => ({ ...item, name: item.label, children: [], depth: 0 }));
const bySize = (a, b) => Boolean(a.isOther) - Boolean(b.isOther) || b.size - a.size;
const themes = [...classes, ...nodes].filter((node) => "label" in node).sort(bySize);
const categories = nodes.filter((node) => node.isCategory);
const { groups } = data;
const segments = (groups && !groups.arePeriods ? groups.titles : []).map((name, group) => ({
  ...{ title: `segment ${group}`, name, group, size: groups.totals[group] },
  ...{ clusters: 1, depth: 0, children: [], words: [], inName: [], rows: [] },
}));

const isOverall = (node) => node === root && !themes.includes(root);
const labelOf = (node) => (isOverall(node) ? "All documents" : node.label || node.name || node.title);
const shareOf = (node) => node.size / (root.size || 1);

// In a binary tree the child with fewer clusters goes first, or a long branch would push it away.
function inReadingOrder(outline) {
  for (const node of outline) {
    node.children = [];
    node.above = outline[node.parent];
    node.above?.children.push(node);
  }
  const ordered = [];
  const pending = [outline[0]];
  while (pending.length) {
    const node = pending.pop();
    ordered.push(node);
    if (!hasCategories) node.children.sort((a, b) => a.clusters - b.clusters);
    pending.push(...[...node.children].reverse());
  }
  return ordered;
}

function describeAll() {
  const own = (items) => items.filter((item) => !item.isOther).length;
  const above = hasCategories ? `${counted(own(categories), "category", "categories")} and ` : "";
  const span = groups?.arePeriods ? `, ${[...new Set([groups.titles[0], groups.titles.at(-1)])].join(" to ")}` : "";
  const documents = counted(root.size, data.isWeighted ? "weighted document" : "document");
  return `${documents} in ${above}${counted(own(themes), "theme")}${span}`;
}

// What a reader must know before adding the figures up.
function caveats() {
  const lacking = groups?.arePeriods ? "no date, and so in no period" : "no segment";
  return [
    data.overlaps && OVERLAP,
    groups?.note,
    data.isWeighted && "Numbers and shares are weighted.",
    data.blank && `Blank documents, in no other figure: ${number(data.blank)}.`,
    groups?.undated && `Documents with ${lacking}: ${number(groups.undated)}.`,
  ].filter(Boolean);
}
