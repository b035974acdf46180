// Rows are siblings in the document, because browsers limit how deeply elements nest.
// Data only ever enters the page as text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = inReadingOrder(data.nodes);
const root = nodes[0];
const ROWS_AT_START = 41;
const WORDS_IN_ROW = 8;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{1e800}-\u{1eeff}]/gu;

let selected = root;
let chosen = root; // by the reader; a search selects its best match without choosing it
let terms = [];
let visible = [];

// The child with fewer clusters goes first, or a long branch would push it off the screen.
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
    node.children.sort((a, b) => a.clusters - b.clusters);
    pending.push(...[...node.children].reverse());
  }
  return ordered;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// A size is a fraction where sample weights are.
const number = (value) =>
  value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const isSearching = () => terms.length > 0;
const matches = (text) => holdsAny(text, terms);
const canFold = (node) => !isSearching() && node.children.length > 0;
const fragmentOf = (node) => `#${node.title.replace(" ", "-")}`;

// Most letters decide. With dir="auto" the first one would, which may be in a handle or a link.
function directionOf(text) {
  const count = (pattern) => text.match(pattern)?.length ?? 0;
  return 2 * count(RIGHT_TO_LEFT) > count(/\p{L}/gu) ? "rtl" : "ltr";
}

function directed(made, text = made.textContent) {
  made.dir = directionOf(text);
  return made;
}

// A word or name, which keeps its own direction whatever stands around it.
const marked = (text) => directed(element(matches(text) ? "mark" : "span", "", text));

function buildRow(node) {
  node.nameCell = directed(element("span", "name"), node.name);
  node.wordsCell = directed(element("span", "words"), node.words.join());
  node.nameCell.hidden = !node.name;
  const toggle = element("span", "toggle");
  const row = element(
    "div", "row",
    element("span", "guides"), toggle, node.nameCell, node.wordsCell,
    element("span", "title", node.title), element("span", "size", number(node.size)),
    element("span", "bar"),
  );
  row.tabIndex = -1;
  row.setAttribute("role", "treeitem");
  row.setAttribute("aria-selected", false);
  row.style.setProperty("--color", node.color);
  row.style.setProperty("--share", node.size / root.size);
  row.addEventListener("click", (event) => {
    // A click on the words opens a node but never closes it, so that reading hides nothing.
    setOpen(node, event.target === toggle ? !node.open : true);
    moveTo(node);
  });
  return row;
}

function fillRow(node) {
  // Matching words go first, so that a narrow row cannot cut them off.
  const others = node.words.filter((word) => !matches(word) && !node.inName.includes(word));
  const words = [...node.words.filter(matches), ...others];
  const parts = words.slice(0, WORDS_IN_ROW).flatMap((word) => [", ", marked(word)]);
  node.wordsCell.replaceChildren(...parts.slice(1));
  node.nameCell.replaceChildren(marked(node.name));
}

function showDetails(node) {
  const share = (node.size / root.size).toLocaleString("en", {
    style: "percent",
    maximumSignificantDigits: 2,
  });
  const clusters = node.children.length ? ` in ${counted(node.clusters, "cluster")}` : "";
  const quotes = node.rows.map((row) => {
    const text = directed(element("p", "", data.excerpts[row]));
    return element("blockquote", "", element("small", "", `Row ${row}`), text);
  });
  const chips = element("ul", "chips", ...node.words.map((word) => element("li", "", marked(word))));
  const section = (heading, parts) => [element("h3", "", heading), ...parts];
  byId("heading").replaceChildren(node.title, ...(node.name ? [": ", marked(node.name)] : []));
  byId("summary").textContent = `${counted(node.size, "document")} (${share})${clusters}`;
  byId("copy-words").hidden = !node.words.length;
  byId("copied").textContent = "";
  byId("contents").replaceChildren(
    ...(node.words.length ? section("Words", [directed(chips)]) : []),
    ...(quotes.length ? section("Typical documents", quotes) : []),
  );
  byId("details").style.setProperty("--color", node.color);
  byId("details").scrollTop = 0;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    byId("copied").textContent = "Copied";
  } catch {
    // Pages served without HTTPS, and most frames, may not use the clipboard.
    byId("copied").textContent = text;
    getSelection().selectAllChildren(byId("copied"));
    if (document.execCommand("copy")) byId("copied").textContent = "Copied";
  }
}

function select(node) {
  selected.row.tabIndex = -1;
  selected.row.setAttribute("aria-selected", false);
  selected = node;
  node.row.tabIndex = 0;
  node.row.setAttribute("aria-selected", true);
  showDetails(node);
}

function choose(node) {
  select((chosen = node));
  try {
    history.replaceState(null, "", fragmentOf(node));
  } catch {
    // A frame with no address of its own has none to update.
  }
}

function moveTo(node, block = "nearest") {
  if (!node || node.row.hidden) return;
  choose(node);
  node.row.focus({ preventScroll: true });
  node.row.scrollIntoView({ block });
}

function placeRow(node, depth, siblings) {
  node.row.style.setProperty("--depth", depth);
  node.row.setAttribute("aria-level", depth + 1);
  node.row.setAttribute("aria-setsize", siblings.length);
  node.row.setAttribute("aria-posinset", siblings.indexOf(node) + 1);
  node.row.ariaExpanded = canFold(node) ? node.open : null;
}

// Show the unfolded part of the tree or, during a search, a list of the matches, best first.
function refresh() {
  visible = isSearching() ? bestMatches(nodes, terms) : unfoldedNodes();
  const shown = new Set(visible);
  for (const node of nodes) node.row.hidden = !shown.has(node);
  for (const node of visible) {
    if (isSearching()) placeRow(node, 0, visible);
    else placeRow(node, node.depth, node.above?.children ?? [node]);
  }
  byId("tree").style.setProperty("--deepest", Math.max(1, ...visible.map((node) => node.depth)));
}

function unfoldedNodes() {
  const unfolded = new Set([root]);
  for (const node of nodes) if (unfolded.has(node.above) && node.above.open) unfolded.add(node);
  return [...unfolded];
}

function setOpen(node, open) {
  if (!canFold(node)) return;
  node.open = open;
  refresh();
}

function setAllOpen(open) {
  for (const node of nodes) node.open = open || node === root;
  refresh();
  // The selected row is the tree's only tab stop, so it must be a visible one.
  while (selected.row.hidden) choose(selected.above);
  selected.row.scrollIntoView({ block: "center" });
}

function openAbove(node) {
  for (let above = node.above; above; above = above.above) above.open = true;
}

// Unfold the largest nodes first, until about a screen is full.
function openLargest() {
  let rows = 1;
  for (const node of [...nodes].sort((a, b) => b.size - a.size)) {
    node.open = rows < ROWS_AT_START;
    rows += node.children.length;
  }
}

function search() {
  terms = termsOf(byId("search").value);
  if (!isSearching()) openAbove(chosen);
  refresh();
  const listed = isSearching() ? visible : nodes;
  listed.forEach(fillRow);
  byId("tree").append(...listed.map((node) => node.row));
  select(isSearching() && visible.length ? visible[0] : chosen);
  byId("nothing").hidden = visible.length > 0;
  byId("expand").disabled = byId("collapse").disabled = isSearching();
  byId("status").textContent = describeView();
  // Last, because a new status can change the height of the header.
  byId("scroller").scrollTop = 0;
  if (!isSearching() && chosen !== root) chosen.row.scrollIntoView({ block: "center" });
}

function describeView() {
  if (!visible.length) return "No match";
  if (isSearching()) return `Found in ${counted(visible.length, "node")}`;
  return `${counted(root.size, "document")} in ${counted(root.clusters, "cluster")}`;
}

// End any search, and show the node in the middle of the tree's pane.
function reveal(node) {
  chosen = node;
  byId("search").value = "";
  search();
  moveTo(node, "center");
}

function followLink() {
  const linked = nodes.find((node) => fragmentOf(node) === location.hash);
  if (linked) reveal(linked);
}

const step = (by) => visible[visible.indexOf(selected) + by];
const isOpen = (node) => canFold(node) && node.open;
const MOVING_KEYS = {
  ArrowDown: () => moveTo(step(1)),
  ArrowUp: () => moveTo(step(-1)),
  ArrowRight: () => (isOpen(selected) ? moveTo(selected.children[0]) : setOpen(selected, true)),
  ArrowLeft: () => (isOpen(selected) ? setOpen(selected, false) : moveTo(selected.above)),
  Home: () => moveTo(visible[0]),
  End: () => moveTo(visible.at(-1)),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { key, target } = event;
  if (key === "Escape") {
    reveal(selected);
  } else if (target === byId("search")) {
    if (key !== "Enter" && key !== "ArrowDown") return;
    moveTo(selected);
  } else if (key === "/") {
    byId("search").focus();
    byId("search").select();
  } else if (key in MOVING_KEYS && target !== byId("details")) {
    MOVING_KEYS[key]();
  } else if ((key === "Enter" || key === " ") && byId("tree").contains(target)) {
    setOpen(selected, !selected.open);
  } else {
    return;
  }
  event.preventDefault();
}

for (const node of nodes) node.row = buildRow(node);
openLargest();
search();
followLink();

byId("search").addEventListener("input", search);
byId("expand").addEventListener("click", () => setAllOpen(true));
byId("collapse").addEventListener("click", () => setAllOpen(false));
byId("copy-words").addEventListener("click", () => copy(selected.words.join(", ")));
byId("copy-link").addEventListener("click", () => copy(new URL(fragmentOf(selected), location).href));
document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", followLink);
