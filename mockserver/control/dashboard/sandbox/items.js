// One stored item: a line in the list, which opens into the whole of it.

import { refreshNow } from "../address.js";
import { draw, el, fold, paged } from "../dom.js";
import { flowView } from "../requests/flow.js";
import { valueView } from "../value.js";

const MAX_FACTS = 5;
const FIRST_FACTS = ["knowledge_base", "workspace", "agent", "user", "indexing_status"];
const LARGE = 100_000; // an item of more characters is read again only when its line changes

/** `readWhole(item)` gives the item with all its parts, or nothing if it has gone. */
export function itemRow(readWhole, startsOpen, onToggle) {
  const [summary, details] = [el("summary"), el("div.details", el("p.muted", "Loading…"))];
  const node = el("details.row", { open: startsOpen }, summary, details);
  let [item, loadedFor, text] = [null, null, ""];

  node.addEventListener("toggle", () => {
    onToggle(node.open);
    if (node.open) refreshNow();
  });

  /** Without an item, it has gone. */
  function show(latest) {
    item = latest ?? item;
    node.classList.toggle("gone", !latest);
    draw(summary, item, () => itemSummary(item));
  }

  async function load(isPaused) {
    const line = JSON.stringify([item, node.className]);
    if (loadedFor && (isPaused || (text.length > LARGE && line === loadedFor))) return;
    const whole = await readWhole(item, node.classList.contains("gone"));
    [loadedFor, text] = [line, JSON.stringify(whole ?? "")];
    draw(details, text, () => itemView(whole));
  }

  return { node, show, load, text: () => JSON.stringify(item) + text };
}

function itemSummary(item) {
  const isFact = ([name, value]) => !/(^|_)(id|at)$/.test(name) && typeof value !== "object" && !/^$|\n/.test(value);
  const facts = Object.entries(item).filter(isFact);
  const [titleName, title] = facts.find(([name]) => name === "name") ?? facts[0] ?? ["id", item.id];
  const rank = ([name]) => (FIRST_FACTS.includes(name) ? FIRST_FACTS.indexOf(name) : FIRST_FACTS.length);
  const others = facts.filter(([name]) => name !== titleName).sort((a, b) => rank(a) - rank(b));
  const shown = others.slice(0, MAX_FACTS).map((pair) => pair.join(": "));
  return [el("b", String(title)), el("span.muted", shown.join(" · "))];
}

function itemView(item) {
  if (!item) return el("p.warn", "It is no longer there.");
  const { graph, messages, ...fields } = item;
  return [graph && flowView(graph), messages && el("div.dialogue", paged(messages, messageView)), valueView(fields)];
}

function messageView({ query, answer, ...fields }) {
  const facts = [fields.created_at, fields.status, fields.feedback?.rating, ...fields.files.map(({ name }) => name)];
  return [
    el("p.said.query", query),
    el("p.said.answer", answer || el("span.muted", "No answer.")),
    fold(facts.filter(Boolean).join(" · "), () => valueView(fields)),
  ];
}
