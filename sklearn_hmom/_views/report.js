// The report that prints in place of the page, whatever is selected, folded or searched for.
const WORDS_IN_REPORT = 8;

function figuresLine(tag, node) {
  return element(
    "div", "line",
    element(tag, "name", named(labelOf(node))), element("span", "size", number(node.size)),
    element("span", "share", percent(shareOf(node))), ...trendCells(node),
  );
}

function themeEntry(node, tag) {
  const words = node.words.filter((word) => !node.inName.includes(word)).slice(0, WORDS_IN_REPORT);
  const about = descriptionOf(node) || words.join(", ");
  return element(
    "div", "entry",
    figuresLine(tag, node), directed(note(about)), ...node.rows.slice(0, 1).map((key) => quote(key, shortened)),
  );
}

function categoryPart(category) {
  const made = element("section", "part");
  made.style.setProperty("--branch", category.color);
  if (!category.children.length) made.append(themeEntry(category, "h3"));
  else made.append(figuresLine("h3", category));
  const isBelow = (node) => node.above && (node.above === category || isBelow(node.above));
  for (const theme of themes.filter(isBelow)) made.append(themeEntry(theme, "h4"));
  return made;
}

// A table's head is printed on every sheet.
function listOfThemes() {
  const parts = hasCategories ? categories.map(categoryPart) : themes.map((theme) => themeEntry(theme, "h4"));
  const body = element("td");
  for (const part of parts) body.append(part);
  const head = element("th", "", element("div", "line", ...columnHeadings("Theme")));
  const row = (cell) => element("tr", "", cell);
  return element("table", "list", element("thead", "", row(head)), element("tbody", "", row(body)));
}

function columnHeadings(first, ...beforeTrends) {
  const cells = [["name", first], ["size", "Documents"], ["share", "Share"]];
  return [...cells.map(([kind, text]) => element("span", kind, text)), ...beforeTrends, ...trendHeadings()];
}

function buildReport() {
  const name = (node) => element("b", "", named(labelOf(node)));
  byId("report").append(
    document.querySelector("h1").cloneNode(true),
    element("p", "lead", describeAll()),
    ...caveats().map(note),
    ...allChanges(name, Infinity),
    ...section("Categories", hasCategories ? [sharesTable("Category", categories, name)] : []),
    ...(groups?.arePeriods ? section("Documents over time", [chart(root)]) : groups ? breakdown(root) : []),
    ...section(hasCategories ? "Categories and their themes" : "Themes", [listOfThemes()]),
  );
}
