// Any JSON value as nested fields.

import { block, el, fold, pairs } from "./dom.js";
import { counted } from "./text.js";

const LONG_TEXT = 200;
const FEW = 10; // a longer list starts folded

export function valueView(value) {
  if (typeof value === "string" && value) {
    return value.length > LONG_TEXT || value.includes("\n") ? block(value) : el("span", value);
  }
  const entries = value && typeof value === "object" ? Object.entries(value) : [];
  if (!entries.length) return el("span.literal", JSON.stringify(value));
  const fields = () => pairs(entries.map(([name, each]) => [name, valueView(each)]), "pairs.tree");
  return Array.isArray(value) && value.length > FEW ? fold(counted(value.length, "item"), fields) : fields();
}
