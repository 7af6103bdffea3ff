// Any JSON value as nested fields, and the fake's own remarks.

import { block, copyButton, el, fold, paged } from "./dom.js";
import { counted, decodedUrl, firstLine } from "./text.js";

const LONG_TEXT = 200;
const TEXT_PAGE = 100_000; // more than this is shown a part at a time
const FEW = 10; // a longer list starts folded

export function valueView(value) {
  if (typeof value === "string" && value.length > TEXT_PAGE) {
    const rest = value.slice(TEXT_PAGE);
    const more = fold(counted(rest.length, "more character"), () => valueView(rest));
    return el("div", block(value.slice(0, TEXT_PAGE)), more);
  }
  if (typeof value === "string" && value) {
    return value.length > LONG_TEXT || value.includes("\n") ? block(value) : el("span", value);
  }
  const entries = value && typeof value === "object" ? Object.entries(value) : [];
  if (!entries.length) return el("span.literal", JSON.stringify(value));
  const field = ([name, each]) => el("div", el("dt", name), el("dd", valueView(each)));
  const fields = () => el("dl.pairs.tree", paged(entries, field));
  return Array.isArray(value) && value.length > FEW ? fold(counted(value.length, "item"), fields) : fields();
}

/** The lines after a first that ends in a colon are code to paste, so they stay as they are. `view` shows the first. */
export function remark(text, view = (line) => line) {
  const line = firstLine(text);
  const rest = text.slice(line.length + 1);
  const indent = rest.match(/^ */)[0];
  const more = rest.replaceAll(new RegExp(`^${indent}`, "gm"), "");
  const code = () => el("div.paste", block(more), copyButton("the lines", () => more));
  return [el("p", view(decodedUrl(line))), more && (line.endsWith(":") ? code() : el("p.advice", more))];
}
