// Every element is made here. Strings become text nodes, so nothing from a request is ever parsed as HTML.

/** `el("a.one.two", {href}, ...children)`. The properties are optional, and empty children are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

const drawnFrom = new WeakMap();

/** Redraws only when the data has changed, which keeps the reader's selection and focus. */
export function draw(node, data, children) {
  const text = JSON.stringify(data);
  if (drawnFrom.get(node) === text) return;
  drawnFrom.set(node, text);
  node.replaceChildren(...present([children()]));
}

export const pairs = (entries, kind = "pairs") =>
  el(`dl.${kind}`, entries.map(([name, value]) => el("div", el("dt", name), el("dd", value))));

export const section = (title, ...children) => el("section", el("h3", title), children);

export const statusBadge = (status) =>
  el(`span.badge.${status >= 500 ? "bad" : status >= 400 ? "warn" : status >= 100 ? "good" : "plain"}`, status);

export const searchBox = (label, oninput) =>
  el("input", { type: "search", placeholder: label, ariaLabel: label, oninput });

export const mentions = (text, box) =>
  box.value.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));

/** A contract's text, in which backticks mark code. */
export const prose = (text = "") => text.split("`").map((part, index) => (index % 2 ? el("code", part) : part));

// Each service's title by its name, filled in before the first page is drawn.
export const SERVICE_NAMES = {};
