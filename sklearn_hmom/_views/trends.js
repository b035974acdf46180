// Shares by period or segment, and their flagged changes. Without groups, nothing is shown.
const CHANGES_AT_START = 6;
const MAX_TICKS = 6; // or half as many, where titles are as long as a date
const KINDS = { 1: "up", "-1": "down" };
const ARROWS = { 1: "\u25b2", "-1": "\u25bc" };
const DRIFTS = { 1: "rising", "-1": "falling" };
const SLOPES = { 1: "\u2197\ufe0e", "-1": "\u2198\ufe0e" };

const shareIn = (node, group) => node.counts[group] / (groups.totals[group] || 1);
const sharesOf = (node) => node.counts.map((_, group) => shareIn(node, group));
const changeAt = (node, group) => node.changes.find((change) => change.group === group);
const titleOf = (group) => named(groups.titles[group]);
const folded = (title, ...parts) => element("details", "", element("summary", "", title), ...parts);
// Where one segment is high the others are low, which is no news.
const newsOf = (node) => node.changes.filter((change) => groups.arePeriods || change.sign > 0);

function arrow(change, symbols = ARROWS, meanings = KINDS) {
  const made = element("span", `flag ${KINDS[change?.sign] ?? ""}`, symbols[change?.sign] ?? "");
  if (change) Object.assign(made, { role: "img", ariaLabel: meanings[change.sign] });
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

// A change in the last period says most, then a drift, then an earlier change.
function changeCell(node) {
  const [change, ...more] = node.changes ? newsOf(node) : [];
  if (node.drift && change?.group !== groups.titles.length - 1) {
    return element("span", "change current", arrow(node.drift, SLOPES, DRIFTS), " ", DRIFTS[node.drift.sign]);
  }
  if (!change) return element("span", "change");
  const others = more.length && !groups.arePeriods ? ` +${more.length}` : "";
  const isCurrent = groups.arePeriods && change.group === groups.titles.length - 1;
  return element("span", isCurrent ? "change current" : "change", arrow(change), " ", titleOf(change.group), others);
}

// Segments have no order, so they get no row of bars.
function trendCells(node) {
  if (!groups) return [];
  return [...(groups.arePeriods ? [drawn("spark", barsOf(node))] : []), changeCell(node)];
}

function trendHeadings() {
  if (!groups) return [];
  if (!groups.arePeriods) return [element("span", "change", "Higher in")];
  return [element("span", "spark", "Over time"), element("span", "change", "Change")];
}

function describeChange(node, { group, usual }) {
  const share = `${percent(shareIn(node, group))} of documents`;
  const where = groups.arePeriods ? "before" : "elsewhere";
  const against = `against ${usual ? percent(usual) : "none"} ${where}`;
  return [titleOf(group), `: ${share} (${number(node.counts[group])}), ${against}`];
}

function describeDrift({ ends }) {
  const [first, last] = ends.map(([share, span]) => `${percent(share)} in ${span}`);
  return `${first}, ${last}`;
}

// What is special to a rise. Words that the theme's name already says are left out.
function specialWords(node, change) {
  const words = (change.words ?? []).filter((word) => closeness(labelOf(node), simplified(word)) > FORM_OF_WORD);
  return words.length ? [element("small", "special", "Stands out: ", named(words.join(", ")))] : [];
}

const whatHappened = (node, change, written) =>
  [...specialWords(node, change), ...("quote" in change ? [quote(change.quote, written)] : [])];

function changeList(items, limit = CHANGES_AT_START) {
  const list = (some) => element("ul", "changes", ...some);
  const rest = items.slice(limit);
  const more = rest.length ? [folded(`${number(rest.length)} more`, list(rest))] : [];
  return items.length ? [list(items.slice(0, limit)), ...more] : [];
}

function figures(node) {
  const unit = groups.arePeriods ? "Period" : "Segment";
  const shares = node.parent < 0 ? node.counts.map((count) => count / (node.size || 1)) : sharesOf(node);
  const most = largest(shares);
  const rows = shares.map((share, group) => [
    ...[titleOf(group), number(node.counts[group]), groups.totals[group] ? percent(share) : ""],
    ...[bar(share, most), arrow(changeAt(node, group))],
  ]);
  return table([unit, "Documents", "Share", "", ""], rows);
}

// The next number of one or two round digits, whose half is round too.
function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].find((step) => step * unit >= value * 0.999999);
}

// Bars with both axes, and the figures of the one under the pointer.
function chart(node) {
  const bars = barsOf(node);
  const format = node.parent < 0 ? number : (share) => `${number(100 * share)}%`;
  const [top, n] = [roundedUp(bars.top), groups.titles.length];
  const scale = element("div", "scale", ...[top, top / 2, 0].map((value) => element("span", "", format(value))));
  const axis = element("div", "axis");
  const step = Math.ceil(n / (groups.titles[0].length > 7 ? MAX_TICKS / 2 : MAX_TICKS));
  for (let group = (n - 1) % step; group < n; group += step) {
    axis.append(titleOf(group));
    axis.lastChild.style.setProperty("--at", (group + 0.425) / n);
  }
  const hasPale = bars.values.some((value, group) => value && bars.kinds[group] === "pale");
  const readout = element("p", "note readout", `${groups.note} ${hasPale ? "Pale bars rest on few documents." : ""}`);
  const svg = drawn("chart", { ...bars, top });
  const cursor = shape("rect", { class: "cursor", y: 0, width: 0, height: 100 });
  svg.append(cursor);
  const point = (event) => {
    const { left, width } = svg.getBoundingClientRect();
    const group = Math.max(0, Math.min(n - 1, Math.floor((n * (event.clientX - left)) / width)));
    const total = counted(groups.totals[group], "document");
    const part = `${percent(shareIn(node, group))}, ${number(node.counts[group])} of `;
    readout.replaceChildren(titleOf(group), `: ${node.parent < 0 || !groups.totals[group] ? "" : part}${total}`);
    cursor.setAttribute("x", group - 0.075);
    cursor.setAttribute("width", 1);
  };
  svg.addEventListener("pointermove", point);
  svg.addEventListener("pointerdown", point);
  return element("div", "figure", readout, scale, svg, axis);
}

function breakdown(node) {
  const heading = node.parent < 0 ? "Documents" : "Share";
  if (!groups.arePeriods) return section(`${heading} by segment`, [figures(node)]);
  return section(`${heading} over time`, [chart(node), folded("Figures", figures(node))]);
}

function nodeTrends(node, written) {
  if (!groups) return [];
  const items = newsOf(node).map((change) =>
    element("li", "", arrow(change), " ", ...describeChange(node, change), ...whatHappened(node, change, written)));
  if (node.drift) items.unshift(element("li", "", arrow(node.drift, SLOPES, DRIFTS), " ", `${DRIFTS[node.drift.sign]}: ${describeDrift(node.drift)}`));
  return [...breakdown(node), ...section(groups.arePeriods ? "Changes" : "Higher in", changeList(items))];
}

// A category of one theme would only repeat it.
const testedItems = () => [...themes, ...categories.filter((node) => node.clusters > 1)];
const kindOf = (node) => (themes.includes(node) ? "" : element("span", "kind", " category"));
const amountOf = ({ node, group, usual }) => Math.abs(shareIn(node, group) - usual);

// One entry tells of all the rises of a theme, and another of its falls. The latest come first.
function changesOverTime(link, limit) {
  const changes = testedItems().flatMap((node) =>
    [1, -1].flatMap((sign) => {
      const [first, ...others] = node.changes.filter((change) => change.sign === sign);
      return first ? [{ node, ...first, others }] : [];
    }));
  changes.sort((a, b) => b.group - a.group || b.sign - a.sign || amountOf(b) - amountOf(a));
  const entries = changes.map(({ node, others, ...change }) => {
    const also = others.flatMap(({ group }, place) => [place ? ", " : ". Also in ", titleOf(group)]);
    const figures = element("small", "", ...describeChange(node, change), ...also);
    const story = themes.includes(node) ? whatHappened(node, change, shortened) : [];
    return element("li", "", arrow(change), " ", link(node), kindOf(node), figures, ...story);
  });
  const meaning = "differs from that of the earlier periods by more than chance explains.";
  return section("Changes", [note(`${entries.length ? "Each share below" : "No share"} ${meaning}`), ...changeList(entries, limit)]);
}

function drifts(link) {
  const moved = ({ drift }) => Math.abs(drift.ends[1][0] - drift.ends[0][0]);
  const found = testedItems().filter((node) => node.drift).sort((a, b) => moved(b) - moved(a));
  if (!found.length) return [];
  const rows = found.map((node) => [
    element("span", "", arrow(node.drift, SLOPES, DRIFTS), " ", link(node), kindOf(node)),
    ...node.drift.ends.map(([share]) => percent(share)),
  ]);
  return section("Rising or falling over the whole span", [table(["Share in", ...found[0].drift.ends.map(([, span]) => span)], rows)]);
}

// For each segment, what is more common there. The largest segments come first.
function differences(link, limit) {
  const rises = testedItems().flatMap((node) => newsOf(node).map((change) => ({ node, ...change })));
  rises.sort((a, b) => amountOf(b) - amountOf(a));
  const entries = [...segments].sort(bySize).flatMap((segment) => {
    const rows = rises.filter(({ group }) => group === segment.group).map(({ node, ...change }) => [
      element("span", "", link(node), kindOf(node), ...specialWords(node, change)),
      ...[shareIn(node, change.group), change.usual].map(percent),
    ]);
    const more = rows.length > limit ? [note(`and ${rows.length - limit} more`)] : [];
    const made = table([link(segment), "Here", "Elsewhere"], rows.slice(0, limit));
    return rows.length ? [element("li", "segment", made, ...more)] : [];
  });
  const meaning = "is higher in a segment than in the others, by more than chance explains.";
  return section("Differences", [note(`${entries.length ? "Each share below" : "No share"} ${meaning}`), ...changeList(entries, limit)]);
}

// The news of all themes and categories. `link` makes an element of an item's name.
function allChanges(link, limit) {
  if (!groups) return [];
  return groups.arePeriods ? [...changesOverTime(link, limit), ...drifts(link)] : differences(link, limit);
}
