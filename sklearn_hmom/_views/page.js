// The list of themes, the tree, the details beside them, and how a reader moves through these.
// Rows are siblings in the document, because browsers limit how deeply elements nest.
const nodes = inReadingOrder(data.nodes);
const root = nodes[0];
const classes = data.classes.map((item) => ({ ...item, name: item.label, children: [], depth: 0 }));
const themes = [...classes, ...nodes].filter((node) => "label" in node);
const overview = [...new Set([root, ...themes.sort((a, b) => b.size - a.size)])];
const everything = [...nodes, ...classes];
const ROWS_AT_START = 41;
const WORDS_IN_ROW = 8;
// A page that a notebook embeds has no address that a link could lead to.
const HAS_ADDRESS = !["about:", "blob:", "data:"].includes(location.protocol);

let view = overview; // or `nodes`, for the tree
let selected = root;
let chosen = root; // by the reader; a search selects its best match without choosing it
let query = "";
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

const isSearching = () => terms.length > 0;
const matches = (text) => holdsAny(text, terms);
const canFold = (node) => view === nodes && !isSearching() && node.children.length > 0;
const isOverall = (node) => node === root && !themes.includes(root);
const labelOf = (node) => (isOverall(node) ? "All documents" : node.label || node.name || node.title);
const fragmentOf = (node) => `#${node.title.replace(" ", "-")}`;

// A word or name, which keeps its own direction whatever stands around it.
const marked = (text) => directed(element(matches(text) ? "mark" : "span", "", text));

function buildRow(node) {
  node.nameCell = element("span", "name");
  node.wordsCell = directed(element("span", "words"), node.words.join());
  const toggle = element("span", "toggle");
  const row = element(
    "div", "row",
    element("span", "guides"), toggle, node.nameCell, node.wordsCell,
    element("span", "title", node.title), ...trendCells(node),
    element("span", "size", number(node.size)),
    element("span", "share", percent(node.size / root.size)), element("span", "bar"),
  );
  row.tabIndex = -1;
  row.setAttribute("role", "treeitem");
  row.setAttribute("aria-selected", false);
  if (node.color) row.style.setProperty("--branch", node.color);
  row.style.setProperty("--size", node.size);
  row.classList.toggle("overall", isOverall(node));
  row.addEventListener("click", (event) => {
    // A click on the words opens a node but never closes it, so that reading hides nothing.
    setOpen(node, event.target === toggle ? !node.open : true);
    moveTo(node);
    // Under a high zoom, the details lie below the screen.
    if (event.target !== toggle && !isOnScreen(byId("actions"))) byId("details").scrollIntoView();
  });
  return row;
}

function fillRow(node) {
  const name = view === overview ? labelOf(node) : node.name;
  const filling = JSON.stringify([name, terms, view === overview]);
  if (filling === node.filling) return;
  node.filling = filling;
  const said = [...node.inName, ...name.split(", ")];
  // Matching words go first, so that a narrow row cannot cut them off.
  const others = node.words.filter((word) => !matches(word) && !said.includes(word));
  const words = view === overview && isOverall(node) ? [] : [...node.words.filter(matches), ...others];
  const parts = words.slice(0, WORDS_IN_ROW).flatMap((word) => [", ", marked(word)]);
  node.wordsCell.replaceChildren(...parts.slice(1));
  directed(node.nameCell, name).replaceChildren(marked(name));
  node.nameCell.hidden = !name;
}

function showDetails(node) {
  const facts = [`${counted(node.size, "document")} (${percent(node.size / root.size)})`];
  if (view === nodes && node.children.length) facts[0] += ` in ${counted(node.clusters, "cluster")}`;
  if (view === nodes) facts.push(node.title);
  const quotes = node.rows.map((row) => {
    const text = directed(element("p", "", data.excerpts[row]));
    return element("blockquote", "", element("small", "", `Row ${row}`), text);
  });
  const chips = element("ul", "chips", ...node.words.map((word) => element("li", "", marked(word))));
  byId("heading").replaceChildren(marked(labelOf(node)));
  byId("summary").textContent = facts.join(" \u00b7 ");
  byId("copy-words").hidden = !node.words.length;
  byId("copied").textContent = "";
  byId("contents").replaceChildren(
    ...(node === root ? overallTrends(themes, reveal) : nodeTrends(node)),
    ...section("Words", node.words.length ? [directed(chips)] : []),
    ...section("Typical documents", quotes),
  );
  byId("details").style.setProperty("--branch", node.color ?? root.color);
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
  byId("notice").hidden = true;
  if (!HAS_ADDRESS || (node === root && !location.hash)) return;
  try {
    history.replaceState(null, "", fragmentOf(node));
  } catch {
    // A sandboxed frame may refuse, and so may any page that does this often.
  }
}

function choose(node) {
  select((chosen = node));
}

// Ask what is drawn at the element's middle, which allows for both the window and the panes.
function isOnScreen(part) {
  const { left, right, top, bottom } = part.getBoundingClientRect();
  return part.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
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

// Show the themes, the unfolded part of the tree or, during a search, the matches, best first.
function refresh() {
  const isList = isSearching() || view === overview;
  visible = isSearching() ? matchesInView(terms) : isList ? overview : unfoldedNodes();
  const shown = new Set(visible);
  for (const node of everything) node.row.hidden = !shown.has(node);
  for (const node of visible) {
    fillRow(node);
    if (isList) placeRow(node, 0, visible);
    else placeRow(node, node.depth, node.above?.children ?? [node]);
  }
  byId("tree").style.setProperty("--deepest", Math.max(1, ...visible.map((node) => node.depth)));
}

// A title such as "node 5" is found from either view.
function matchesInView(asked) {
  const titled = everything.filter((node) => hasTitle(node, query, view.includes(node)));
  return [...new Set([...titled, ...bestMatches(view === nodes ? nodes : themes, asked)])];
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
  query = byId("search").value;
  terms = termsOf(query);
  if (isSearching() && !matchesInView(terms).length && bareTermsOf(query).length) {
    terms = bareTermsOf(query);
  }
  if (!isSearching() && view === nodes) openAbove(chosen);
  refresh();
  byId("tree").append(...(isSearching() ? visible : view).map((node) => node.row));
  select(isSearching() && visible.length ? visible[0] : chosen);
  showControls();
  // Last, because a new status can change the height of the header.
  byId("scroller").scrollTop = 0;
  if (!isSearching() && chosen !== root) chosen.row.scrollIntoView({ block: "center" });
}

function showControls() {
  const isTree = view === nodes;
  document.body.className = isTree ? "tree" : "themes";
  byId("tree").style.setProperty("--largest", (isTree ? root : themes[0]).size || 1);
  byId("show-themes").setAttribute("aria-pressed", !isTree);
  byId("show-tree").setAttribute("aria-pressed", isTree);
  byId("expand").hidden = byId("collapse").hidden = !isTree || isSearching();
  byId("back").hidden = !isSearching();
  byId("back").textContent = isTree ? "Back to the tree" : "Back to all themes";
  byId("nothing").hidden = visible.length > 0;
  byId("status").textContent = describeView();
}

function describeView() {
  if (!visible.length) return "No match";
  if (isSearching()) return `${number(visible.length)} found`;
  const parts = view === nodes ? counted(root.clusters, "cluster") : counted(themes.length, "theme");
  return `${counted(root.size, "document")} in ${parts}${describeSpan()}`;
}

// End any search, and center the node, in the other view if this one lacks it.
function endSearchAt(node) {
  if (!view.includes(node)) view = view === nodes ? overview : nodes;
  chosen = node;
  byId("search").value = "";
  search();
}

function reveal(node) {
  endSearchAt(node);
  moveTo(node, "center");
}

function switchTo(wanted) {
  view = wanted;
  reveal(view.includes(selected) ? selected : root);
}

// Clearing the box keeps the match on show. Erasing it letter by letter takes the search back.
function onInput(event) {
  const isErased = query.length === 1 && event.inputType === "deleteContentBackward";
  if (byId("search").value || isErased) search();
  else endSearchAt(selected);
}

function followLink(fragment) {
  const linked = everything.find((node) => fragmentOf(node) === fragment);
  if (linked) return reveal(linked);
  if (!fragment) return;
  select(selected);
  byId("notice").textContent = `This page has no ${fragment}. The link may be from another version.`;
  byId("notice").hidden = false;
}

// A key folds only a row that the reader can see, so the first press brings it back.
function fold(open) {
  if (isOnScreen(selected.row)) setOpen(selected, open);
  moveTo(selected);
}

const step = (by) => visible[visible.indexOf(selected) + by];
const isOpen = (node) => canFold(node) && node.open;
const MOVING_KEYS = {
  ArrowDown: () => moveTo(step(1)),
  ArrowUp: () => moveTo(step(-1)),
  ArrowRight: () => (isOpen(selected) ? moveTo(selected.children[0]) : fold(true)),
  ArrowLeft: () => (isOpen(selected) ? fold(false) : moveTo(selected.above)),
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
    moveTo(isSearching() ? visible[0] : selected);
  } else if (key === "/") {
    byId("search").focus();
    byId("search").select();
  } else if (key in MOVING_KEYS && target !== byId("details")) {
    MOVING_KEYS[key]();
  } else if ((key === "Enter" || key === " ") && byId("tree").contains(target)) {
    fold(!selected.open);
  } else {
    return;
  }
  event.preventDefault();
}

const firstFragment = location.hash; // before the first selection replaces it
for (const node of everything) node.row = buildRow(node);
byId("copy-link").hidden = !HAS_ADDRESS;
openLargest();
search();
followLink(firstFragment);

byId("search").addEventListener("input", onInput);
byId("show-themes").addEventListener("click", () => switchTo(overview));
byId("show-tree").addEventListener("click", () => switchTo(nodes));
byId("back").addEventListener("click", () => reveal(selected));
byId("expand").addEventListener("click", () => setAllOpen(true));
byId("collapse").addEventListener("click", () => setAllOpen(false));
byId("copy-words").addEventListener("click", () => copy(selected.words.join(", ")));
byId("copy-link").addEventListener("click", () => copy(new URL(fragmentOf(selected), location).href));
document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", () => followLink(location.hash));
