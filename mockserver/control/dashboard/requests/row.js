// One request: a line in the list, which opens into the whole exchange.

import { refreshNow } from "../address.js";
import { NotFound, titleOf } from "../api.js";
import { badge, draw, el, statusBadge } from "../dom.js";
import { decodedUrl, firstLine, holdsWords, shownDuration, shownSize, targetOf } from "../text.js";
import { exchangeView } from "./exchange.js";

// Outcomes are a flow's own words. Those that everyone reads alike get a colour of their own.
const OUTCOME_TONES = {
  bad: /\b(deny|block|reject)/i,
  warn: /\b(ask|review|abstain|escalate)/i,
  good: /\b(allow|accept|approve)/i,
};

export function requestRow(sandbox, readEntry, startsOpen, onToggle) {
  const [summary, details] = [el("summary"), el("div.details", el("p.muted", "Loading…"))];
  const node = el("details.request", { open: startsOpen }, summary, details);
  let [shown, entry, view, isFinal] = [null, null, null, false];

  node.addEventListener("toggle", () => {
    onToggle(node.open);
    showEntry();
    if (node.open) refreshNow();
  });

  /** Hides the row unless it fits, by what the page has kept of it. */
  function filter(search, failedOnly) {
    const text = `#${shown.number} ${JSON.stringify(Object.values(entry ?? shown))}`;
    node.hidden = (failedOnly && !shown.failed) || !holdsWords(text, search);
  }

  function show(row) {
    shown = row;
    node.classList.toggle("failed", row.failed);
    draw(summary, row, () => summaryParts(row));
  }

  function showEntry() {
    if (!node.open || !entry) return;
    if (!view) details.replaceChildren((view = exchangeView(sandbox)).node);
    view.show(entry);
  }

  async function load() {
    if (isFinal) return;
    try {
      entry = await readEntry();
      isFinal = entry.done;
      showEntry();
    } catch (error) {
      if (!(error instanceof NotFound)) throw error;
      isFinal = true;
      if (!entry) details.replaceChildren(el("p.muted", `It cannot be opened: ${error.message}.`));
    }
  }

  return { node, show, load, filter };
}

function summaryParts(row) {
  const { number, at, service, method, reason, mistake, notes, unanswered, detail, failed } = row;
  const remarks = [reason ?? mistake ?? detail?.summary, ...(notes.length ? notes : unanswered)].filter(Boolean);
  const reasons = [...new Set(remarks.map(firstLine))].join(" · ");
  return [
    el("span.number", `#${number}`),
    el("time.muted", at.slice(11, 19)),
    el("span.service", titleOf(service)),
    el("b.method", method),
    el("code.target", targetOf(row)),
    el("span.outcome", outcomeParts(row)),
    el("span.cost.duration", row.duration_ms !== null && shownDuration(row.duration_ms)),
    el("span.cost.size", row.reply_bytes !== null && shownSize(row.reply_bytes)),
    reasons && el(`span.reason.${failed ? "warn" : "muted"}`, decodedUrl(reasons)),
  ];
}

function outcomeParts({ status, error, done, damage, mistake, excused, unanswered, detail, failed }) {
  const isSpoiltSuccess = failed && status < 400;
  return [
    detail?.outcome && decisionBadge(detail),
    error && el("code.muted", error),
    unanswered.length > 0 && !excused && badge("bad", "unanswered"),
    mistake && (excused ? badge("plain", "expected") : badge("bad", "mistake")),
    damage && status && badge("bad", damage.replace("_", " ")),
    !done && badge("info", "open"),
    status ? (isSpoiltSuccess ? badge("warn", status) : statusBadge(status)) : done && badge("bad", "no reply"),
  ];
}

/** Several outputs may share an outcome, so the output is named too. */
function decisionBadge({ outcome, output }) {
  const text = !output || output === outcome ? outcome : `${outcome}: ${output}`;
  const tone = Object.keys(OUTCOME_TONES).find((each) => OUTCOME_TONES[each].test(text)) ?? "info";
  return badge(`decision.${tone}`, text);
}
