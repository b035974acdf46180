// What the pane beside the list says of one item. `terms` are those of the search, if any.

// A word or name, which keeps its own direction whatever stands around it.
const marked = (text, terms) => directed(element(holdsAny(text, terms) ? "mark" : "span", "", text));

function highlighted(text, terms) {
  if (!terms.length) return [text];
  const pieces = text.split(new RegExp(`(${SEPARATORS.source})`, "u"));
  return pieces.map((piece) => (holdsAny(piece, terms, closenessInText) ? element("mark", "", piece) : piece));
}

function sharesTable(heading, items, link) {
  const most = largest(items.map((item) => item.size));
  const rows = items.map((item) => [link(item), number(item.size), percent(shareOf(item)), bar(item.size, most)]);
  return table([heading, "Documents", "Share", ""], rows);
}

function themesInSegment({ group }, link) {
  const found = themes.filter((theme) => theme.counts[group] || changeAt(theme, group));
  found.sort((a, b) => Boolean(a.isOther) - Boolean(b.isOther) || b.counts[group] - a.counts[group]);
  const rows = found.map((theme) => [
    link(theme), percent(shareIn(theme, group)), arrow(changeAt(theme, group)), percent(shareOf(theme)),
  ]);
  const meaning = note("An arrow marks a share that differs from the other segments' beyond chance.");
  return section("Themes", [meaning, table(["Theme", "Here", "", "Overall"], rows)]);
}

function summaryOf(node, showsTitle) {
  const facts = [`${counted(node.size, "document")} (${percent(shareOf(node))})`];
  if (node.children.length && (showsTitle || node.isCategory)) {
    facts[0] += ` in ${counted(node.clusters, hasCategories ? "theme" : "cluster")}`;
  }
  if (showsTitle) facts.push(node.title);
  if (node.above?.isCategory) facts.push(labelOf(node.above));
  return facts.join(" \u00b7 ");
}

function descriptionOf(node) {
  return node.description || (node.isOther ? "Documents that fit none of the themes." : "");
}

// `open` goes to another item.
function contentsOf(node, terms, open) {
  const link = (item) => {
    const button = directed(element("button", "link", labelOf(item)));
    button.addEventListener("click", () => open(item));
    return button;
  };
  if (segments.includes(node)) return themesInSegment(node, link);
  const written = (text) => highlighted(text, terms);
  const chips = element("ul", "chips", ...node.words.map((word) => element("li", "", marked(word, terms))));
  const own = [
    ...section("Typical documents", node.rows.map((key) => quote(key, written))),
    ...section("Words", node.words.length ? [directed(chips)] : []),
  ];
  if (node !== root) return [...(data.overlaps ? [note(OVERLAP)] : []), ...nodeTrends(node, written), ...own];
  return [
    ...caveats().map(note),
    ...allChanges(link, CHANGES_AT_START),
    ...section("Categories", hasCategories ? [sharesTable("Category", categories, link)] : []),
    ...(groups ? breakdown(root) : []),
    ...(hasCategories && isOverall(root) ? [] : own),
  ];
}
