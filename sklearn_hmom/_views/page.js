// The list of themes, the tree, the details beside them, and how a reader moves through these.
// Rows are siblings in the document, because browsers limit how deeply elements nest.
const overview = [...new Set([root, ...themes])];
const VIEWS = { themes: overview, tree: nodes, segments: [root, ...segments] };
const HOME = hasCategories ? nodes : overview;
const everything = [...nodes, ...classes, ...segments];
const ROWS_AT_START = 41;
const WORDS_IN_ROW = 8;
// A page that a notebook embeds has no address that a link could lead to.
const HAS_ADDRESS = !["about:", "blob:", "data:"].includes(location.protocol);

let view = HOME;
let selected = root;
let chosen = root; // by the reader; a search selects its best match without choosing it
let query = "";
let terms = [];
let visible = [];
let isRestoring = false; // from the address or the history, which must then stay as it is

const isSearching = () => terms.length > 0;
const matches = (text) => holdsAny(text, terms);
const isBinaryTree = () => view === nodes && !hasCategories;
const canFold = (node) => view === nodes && !isSearching() && node.children.length > 0;
const nameOf = (shown) => Object.keys(VIEWS).find((name) => VIEWS[name] === shown);
const usualView = (node) => [HOME, ...Object.values(VIEWS)].find((shown) => shown.includes(node));
const anchorOf = (node) => `#${node.title.replace(" ", "-")}`;
// As in "#cluster-7", or "#cluster-7/tree" where a link alone would open another view.
const fragmentOf = (node) => anchorOf(node) + (view.includes(node) && view !== usualView(node) ? `/${nameOf(view)}` : "");

function buildRow(node) {
  node.nameCell = element("span", "name");
  node.wordsCell = directed(element("span", "words"), node.words.join());
  const toggle = element("span", "toggle");
  const row = element(
    "div", "row",
    element("span", "guides"), toggle, node.nameCell, node.wordsCell,
    element("span", "title", node.title), element("span", "size", number(node.size)),
    element("span", "share", percent(shareOf(node))), element("span", "bar"), ...trendCells(node),
  );
  row.tabIndex = -1;
  row.setAttribute("role", "treeitem");
  row.setAttribute("aria-selected", false);
  if (node.color) row.style.setProperty("--branch", node.color);
  row.style.setProperty("--size", node.size);
  row.classList.toggle("overall", isOverall(node));
  row.classList.toggle("category", Boolean(node.isCategory));
  row.addEventListener("click", (event) => {
    // A click on the words opens a node but never closes it, so that reading hides nothing.
    setOpen(node, event.target === toggle ? !node.open : true);
    moveTo(node);
    // Under a high zoom, the details lie below the screen.
    if (event.target === toggle || isOnScreen(byId("heading"))) return;
    byId("details").scrollIntoView();
    byId("details").focus({ preventScroll: true });
  });
  return row;
}

function fillRow(node) {
  const name = isBinaryTree() ? node.name : labelOf(node);
  const filling = JSON.stringify([name, terms, isBinaryTree()]);
  if (filling === node.filling) return;
  node.filling = filling;
  node.wordsCell.replaceChildren(...(isOverall(node) && !isBinaryTree() ? [] : besideName(node, name)));
  directed(node.nameCell, name).replaceChildren(marked(name, terms));
  node.nameCell.hidden = !name;
}

// What a search has matched goes first, so that a narrow row cannot cut it off.
function besideName(node, name) {
  const matching = node.words.filter(matches);
  if (!matching.length) {
    const texts = matches(name) ? [] : [descriptionOf(node), ...quotesOf(node)];
    const pieces = highlighted(texts.find((text) => holdsAny(text, terms, closenessInText)) ?? "", terms);
    const first = pieces.findIndex((piece) => piece instanceof Node);
    if (first >= 0) return first > 4 ? ["\u2026", ...pieces.slice(first - 4)] : pieces;
    if (descriptionOf(node)) return [descriptionOf(node)];
  }
  const said = [...node.inName, ...name.split(", ")];
  const words = [...matching, ...node.words.filter((word) => !matches(word) && !said.includes(word))];
  return words.slice(0, WORDS_IN_ROW).flatMap((word) => [", ", marked(word, terms)]).slice(1);
}

function showDetails(node) {
  byId("heading").replaceChildren(marked(labelOf(node), terms));
  byId("summary").textContent = summaryOf(node, isBinaryTree());
  byId("description").replaceChildren(...highlighted(descriptionOf(node), terms));
  byId("copy-words").hidden = !node.words.length || (hasCategories && isOverall(node));
  byId("copied").textContent = "";
  byId("contents").replaceChildren(...contentsOf(node, terms, reveal));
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
  remember();
}

// Leaving the overview adds a step to the history, and so does starting a search. Other moves
// replace the step, so that Back ends the search, then returns to the overview.
function remember() {
  if (!HAS_ADDRESS || isRestoring) return;
  const isHome = selected === root && view === HOME;
  const before = history.state?.step;
  const step = isSearching() ? 2 : Number(before > 0 || !isHome);
  const address = location.href.split("#")[0] + (isHome ? "" : fragmentOf(selected));
  try {
    history[step > before ? "pushState" : "replaceState"]({ step, query }, "", address);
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
  const isList = isSearching() || view !== nodes;
  visible = isSearching() ? matchesInView(terms) : isList ? view : unfoldedNodes();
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
  const searched = isBinaryTree() ? nodes : [...themes, ...categories];
  return [...new Set([...titled, ...bestMatches([...segments, ...searched], asked)])];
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

// Unfold all categories, or the largest nodes of a binary tree until about a screen is full.
function openLargest() {
  let rows = 1;
  for (const node of [...nodes].sort((a, b) => b.size - a.size)) {
    node.open = hasCategories || rows < ROWS_AT_START;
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
  const rows = view.filter((node) => isBinaryTree() || !isOverall(node));
  document.body.className = isTree && hasCategories ? "categories" : nameOf(view);
  byId("tree").style.setProperty("--largest", largest(rows.map((node) => node.size)) || 1);
  for (const [name, shown] of Object.entries(VIEWS)) byId(`show-${name}`).ariaPressed = view === shown;
  byId("expand").hidden = byId("collapse").hidden = !isTree || isSearching();
  byId("back").hidden = !isSearching();
  byId("back").textContent = isBinaryTree() ? "Back to the tree" : "Back to the list";
  const heading = view === VIEWS.segments ? "Segment" : isTree && hasCategories ? "Category and theme" : "Theme";
  byId("columns").replaceChildren(...columnHeadings(isSearching() ? "Match" : heading, element("span", "bar")));
  byId("columns").hidden = !visible.length;
  byId("nothing").hidden = visible.length > 0;
  byId("nothing").textContent = describeFailure();
  byId("status").textContent = describeView();
}

function describeView() {
  if (isSearching()) return visible.length ? `${number(visible.length)} found` : "No match";
  return isBinaryTree() ? `${counted(root.size, "document")} in ${counted(root.clusters, "cluster")}` : describeAll();
}

function describeFailure() {
  const places = `names, descriptions, key words${segments.length ? ", segments" : ""} and quotes`;
  const advice = terms.length > 1 ? " Every word must match, so try fewer." : "";
  return `Nothing matches. The search covers the ${places} on this page, not the other documents.${advice}`;
}

// End any search, and center the node, in another view if this one lacks it.
function endSearchAt(node) {
  if (!view.includes(node)) view = usualView(node);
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

// Show what the address names, with the search that this step of the history had.
function restore() {
  const [fragment, searched] = [location.hash, history.state?.query];
  const [anchor, viewName] = fragment.split("/");
  const linked = fragment ? everything.find((node) => anchorOf(node) === anchor) : root;
  isRestoring = true;
  if (linked) view = Object.hasOwn(VIEWS, viewName) ? VIEWS[viewName] : usualView(linked);
  (fragment && linked ? reveal : endSearchAt)(linked ?? selected);
  if (searched) {
    byId("search").value = searched;
    search();
    moveTo(linked);
  }
  isRestoring = false;
  remember();
  byId("notice").textContent = `This page has no ${fragment}. The link may be from another version.`;
  byId("notice").hidden = Boolean(linked);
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
  } else if (key in MOVING_KEYS && !byId("details").contains(target)) {
    MOVING_KEYS[key]();
  } else if ((key === "Enter" || key === " ") && byId("tree").contains(target)) {
    fold(!selected.open);
  } else {
    return;
  }
  event.preventDefault();
}

for (const node of everything) node.row = buildRow(node);
byId("copy-link").hidden = !HAS_ADDRESS;
byId("show-segments").hidden = !segments.length;
if (hasCategories) {
  byId("show-tree").textContent = "Categories";
  byId("controls").prepend(byId("show-tree"));
}
openLargest();
restore();
buildReport();

byId("search").addEventListener("input", onInput);
for (const [name, shown] of Object.entries(VIEWS)) byId(`show-${name}`).addEventListener("click", () => switchTo(shown));
byId("print").addEventListener("click", () => print());
byId("back").addEventListener("click", () => reveal(selected));
byId("expand").addEventListener("click", () => setAllOpen(true));
byId("collapse").addEventListener("click", () => setAllOpen(false));
byId("copy-words").addEventListener("click", () => copy(selected.words.join(", ")));
byId("copy-link").addEventListener("click", () => copy(new URL(fragmentOf(selected), location).href));
document.addEventListener("keydown", onKey);
window.addEventListener("popstate", restore);
