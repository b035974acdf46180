// Shares by period or segment, and their flagged changes. Without groups, nothing is shown.
const { groups } = data;
const CHANGES_AT_START = 10;
const KINDS = { 1: "up", "-1": "down" };
const ARROWS = { 1: "\u25b2", "-1": "\u25bc" };

const sharesOf = (node) => node.counts.map((count, group) => count / (groups.totals[group] || 1));
const changeAt = (node, group) => node.changes.find((change) => change.group === group);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const note = (text) => element("p", "note", text);
const titleOf = (group) => directed(element("span", "", groups.titles[group]));
const folded = (title, ...parts) => element("details", "", element("summary", "", title), ...parts);

function describeSpan() {
  return groups?.arePeriods ? `, ${groups.titles[0]} to ${groups.titles.at(-1)}` : "";
}

function arrow(change) {
  const made = element("span", `flag ${KINDS[change?.sign] ?? ""}`, ARROWS[change?.sign] ?? "");
  if (change) Object.assign(made, { role: "img", ariaLabel: KINDS[change.sign] });
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// Unless it is flagged, the share of a thin group is mostly noise: it is pale, and may be cut off.
// The root's share is always 1, so its bars show the number of documents.
function barsOf(node) {
  const isRoot = node.parent < 0;
  const values = isRoot ? node.counts : sharesOf(node);
  const kinds = groups.areThin.map((isThin) => (isThin && !isRoot ? "pale" : "plain"));
  for (const { group, sign } of node.changes) kinds[group] = KINDS[sign];
  const top = largest(values.filter((_, group) => kinds[group] !== "pale")) || largest(values);
  return { values, kinds, top };
}

// One path holds all the bars of a kind. A flagged bar keeps a stub even at zero.
function drawn(className, { values, kinds, top }) {
  const paths = { plain: "", pale: "", up: "", down: "" };
  values.forEach((value, group) => {
    const least = kinds[group] === "down" ? 6 : 0;
    const height = Math.max(100 * Math.min(value / (top || 1), 1), least).toFixed(1);
    paths[kinds[group]] += `M${group} 100h0.85v-${height}h-0.85z`;
  });
  const box = { viewBox: `0 0 ${values.length} 100`, preserveAspectRatio: "none" };
  const svg = shape("svg", { class: className, "aria-hidden": true, ...box });
  for (const [kind, d] of Object.entries(paths)) if (d) svg.append(shape("path", { class: kind, d }));
  return svg;
}

function trendCells(node) {
  if (!groups) return [];
  const spark = drawn("spark", barsOf(node));
  return groups.arePeriods ? [spark, arrow(changeAt(node, groups.titles.length - 1))] : [spark];
}

function describeChange(node, { group, usual }) {
  const share = `${percent(node.counts[group] / groups.totals[group])} of documents`;
  const where = groups.arePeriods ? "before" : "elsewhere";
  const against = `against ${usual ? percent(usual) : "none"} ${where}`;
  return [titleOf(group), `: ${share} (${number(node.counts[group])}), ${against}`];
}

function changeList(items) {
  const list = (some) => element("ul", "changes", ...some);
  const rest = items.slice(CHANGES_AT_START);
  const more = rest.length ? [folded(`${number(rest.length)} more`, list(rest))] : [];
  return items.length ? [list(items.slice(0, CHANGES_AT_START)), ...more] : [];
}

function figures(node) {
  const row = (tag, first, ...cells) =>
    element("tr", "", element("th", "", first), ...cells.map((cell) => element(tag, "", cell)));
  const rows = sharesOf(node).map((share, group) => {
    const shown = groups.totals[group] ? percent(share) : "";
    return row("td", titleOf(group), number(node.counts[group]), shown, arrow(changeAt(node, group)));
  });
  const head = row("th", groups.arePeriods ? "Period" : "Segment", "Documents", "Share", "Change");
  const body = element("tbody");
  for (const made of rows) body.append(made);
  return element("table", "", element("thead", "", head), body);
}

function breakdown(node, heading, format) {
  if (!groups.arePeriods) return section(`${heading} by segment`, [figures(node)]);
  const bars = barsOf(node);
  const hasPale = bars.values.some((value, group) => value && bars.kinds[group] === "pale");
  return section(`${heading} over time`, [
    note(`The scale runs to ${format(bars.top)}.${hasPale ? " Pale bars rest on few documents." : ""}`),
    drawn("chart", bars),
    element("p", "axis", titleOf(0), titleOf(groups.titles.length - 1)),
    folded("Figures", figures(node)),
  ]);
}

function nodeTrends(node) {
  if (!groups) return [];
  const items = node.changes.map((change) =>
    element("li", "", arrow(change), " ", ...describeChange(node, change)));
  return [...breakdown(node, "Share", percent), ...section("Changes", changeList(items))];
}

// Every theme's changes, the latest and largest first, each with a button that opens its theme.
function overallTrends(themes, open) {
  if (!groups) return [];
  const changes = themes.flatMap((theme) => theme.changes.map((change) => ({ theme, ...change })));
  const items = changes.sort((a, b) => a.rank - b.rank).map((change) => {
    const button = directed(element("button", "", change.theme.label));
    button.addEventListener("click", () => open(change.theme));
    const figures = element("small", "", ...describeChange(change.theme, change));
    return element("li", "", arrow(change), " ", button, figures);
  });
  const others = groups.arePeriods ? "all earlier periods" : "the other segments";
  const meaning = `differs from that in ${others} by more than chance explains.`;
  return [
    ...section("Changes", [note(`${items.length ? "Each share below" : "No share"} ${meaning}`), ...changeList(items)]),
    ...breakdown(data.nodes[0], "Documents", number),
  ];
}
