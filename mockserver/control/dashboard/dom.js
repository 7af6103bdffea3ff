// Every element is made here. Strings become text nodes, so nothing from a request is ever parsed as HTML.

/** `el("a.one.two", {href}, ...children)`. The properties are optional, and empty children are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  for (const child of present(children)) node.append(child);
  return node;
}

export function svg(tag, attributes = {}) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// The next three leave alone what has not changed, which keeps the reader's selection, focus and half-made click.

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const drawnFrom = new WeakMap();

export function draw(node, data, children) {
  const text = JSON.stringify(data);
  if (drawnFrom.get(node) === text) return;
  drawnFrom.set(node, text);
  node.replaceChildren(...present([children()]));
}

/** A list with one lasting element for each key. `make(item)` gives `{node, show(item)}`. */
export function keyedList(node, keyOf, make) {
  const rows = new Map();

  function show(items) {
    const keys = new Set(items.map(keyOf));
    for (const [key, row] of rows) {
      if (keys.has(key)) continue;
      row.node.remove();
      rows.delete(key);
    }
    let next = node.firstChild;
    items.forEach((item, index) => {
      const key = keyOf(item, index);
      if (!rows.has(key)) rows.set(key, make(item, index));
      const row = rows.get(key);
      if (row.node === next) next = next.nextSibling;
      else node.insertBefore(row.node, next);
      row.show?.(item);
    });
  }

  return { node, rows, show };
}

const AIMING_MS = 1500;

/** Gives a test of whether the reader is about to click in an element, or moves through it by keyboard. */
export function watchAim(node) {
  let movedAt = -Infinity;
  node.addEventListener("pointermove", () => (movedAt = performance.now()));
  node.addEventListener("pointerleave", () => (movedAt = -Infinity));
  return () => performance.now() - movedAt < AIMING_MS || node.matches(":active, :has(:focus-visible)");
}

export const pairs = (entries, kind = "pairs") =>
  el(`dl.${kind}`, entries.map(([name, value]) => el("div", el("dt", name), el("dd", value))));

export const section = (title, ...children) => el("section", el("h3", title), children);

const LONG_WORD = /(^|\s)\S{1000}/;

/** Text that scrolls in a box. Looking for places to wrap a very long word takes a browser seconds. */
export const block = (text) => el(LONG_WORD.test(text) ? "pre.unbroken" : "pre", { tabIndex: 0 }, text);

export const badge = (tone, text, title = "") => el(`span.badge.${tone}`, { title }, text);

export const statusBadge = (status) =>
  badge(status >= 500 ? "bad" : status >= 400 ? "warn" : status >= 100 ? "good" : "plain", status);

export const searchBox = (label, value, oninput) =>
  el("input", { type: "search", placeholder: label, ariaLabel: label, maxLength: 500, value, oninput });

/** `textOf` is asked at the click, so that what it gives need not be in the page. */
export function copyButton(what, textOf) {
  const button = el("button.copy", { type: "button", ariaLabel: `Copy ${what}` }, "Copy");
  button.addEventListener("click", () => {
    // `navigator.clipboard` is missing where a sidecar is reached by its name over plain HTTP.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", textOf());
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    button.textContent = document.execCommand("copy") ? "Copied" : "Failed";
    document.removeEventListener("copy", fill);
  });
  for (const leaving of ["blur", "pointerleave"]) button.addEventListener(leaving, () => setText(button, "Copy"));
  return button;
}

/** A fold whose content is made when it is first opened. */
export function fold(title, content) {
  const node = el("details.fold", el("summary", title));
  node.addEventListener("toggle", () => node.append(content()), { once: true });
  return node;
}

const PAGE = 100;

/** The views of a long list's items, a page at a time: making them all at once would hang the tab. */
export function paged(items, view, start = 0) {
  const end = Math.min(start + PAGE, items.length);
  const showMore = () => more.replaceWith(...present(paged(items, view, end)));
  const more = el("button.more", { onclick: showMore }, `Show more (${(items.length - end).toLocaleString("en")} left)`);
  return [items.slice(start, end).map(view), end < items.length && more];
}

/** A contract's text, in which backticks mark code. */
export const prose = (text = "") => text.split("`").map((part, index) => (index % 2 ? el("code", part) : part));
