// The tabs for what `verify` would say, and for the faults that are armed.

import { linkTo } from "../address.js";
import { titleOf } from "../api.js";
import { badge, draw, el, keyedList } from "../dom.js";
import { remark } from "../value.js";

const KINDS = {
  crash: "A bug in mockserver",
  mistake: "A request that no correct client sends",
  unanswered: "A reply that rests on an answer that nobody gave",
  unmet: "Something that the test arranged, and that has not happened",
};

function listTab(link, emptyText, parts, footer) {
  const list = keyedList(el("div"), (_, index) => index, () => {
    const node = el("div.item");
    return { node, show: (item) => draw(node, item, () => parts(item)) };
  });
  const empty = el("p.footer", emptyText);

  function show(items) {
    list.show(items);
    empty.hidden = items.length > 0;
  }

  return { node: el("section.card.list", list.node, empty, footer), show, link: () => link };
}

export function problemsTab(name) {
  const failed = el("a", { href: linkTo(["sandbox", name, "requests"], { failed: "1" }) }, "Show the failed requests");
  const parts = (problem) => problemItem(problem, ["sandbox", name, "requests"]);
  return listTab(linkTo(["sandbox", name, "problems"]), "Nothing would fail a test.", parts, el("p.footer", failed));
}

/** `requests` is the address of the list that its requests are in, unless it names another sandbox. */
export function problemItem({ kind, text }, requests) {
  const [, other] = text.match(/^(?:in the sandbox (\S+): )*/);
  const link = (number) => linkTo(other ? ["sandbox", other, "requests"] : requests, { open: number.slice(1) });
  const linked = (line) =>
    line.split(/(?<=^|[ (])(#\d+)\b/).map((part, index) => (index % 2 ? el("a", { href: link(part) }, part) : part));
  return [badge("bad", kind, KINDS[kind]), el("div.problem", remark(text, linked))];
}

export const faultsTab = (name) => listTab(linkTo(["sandbox", name, "faults"]), "No fault is armed.", faultParts);

function faultParts(fault) {
  const delay = fault.delay_seconds && `delay ${fault.delay_seconds} s`;
  const effect = [delay, fault.hold && "hold", fault.variation ?? fault.error];
  const terms = [
    fault.skip && `after ${fault.skip} calls`,
    fault.when === "after" && "after the handler",
    fault.after_frames && `after ${fault.after_frames} frames`,
    fault.rate && `${+(fault.rate * 100).toPrecision(6)}% of calls`,
    "retry_after" in fault && `Retry-After ${fault.retry_after}`,
    fault.optional && "optional",
    fault.released && "released",
  ];
  const tone = fault.fired || fault.optional ? "plain" : "warn";
  return [
    el("span.service", titleOf(fault.service)),
    el("code", fault.on ?? "every operation"),
    Object.entries(fault.match ?? {}).map(([part, wanted]) => el("code.match", `${part} ${JSON.stringify(wanted)}`)),
    el("b", effect.filter(Boolean).join(", then ")),
    el("span.muted.terms", terms.filter(Boolean).join(" · ")),
    badge(tone, `fired ${fault.fired}${fault.times ? ` of ${fault.times}` : ""}`),
  ];
}
