// The page's data, and the elements and numbers that it is shown with.
// Data only ever enters the page as text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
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
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (share) =>
  share.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 + (share > 0.99) });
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
