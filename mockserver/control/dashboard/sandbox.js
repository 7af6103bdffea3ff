// The list of sandboxes, and one sandbox's state, faults and requests.

import { get } from "./api.js";
import { SERVICE_NAMES, draw, el, pairs } from "./dom.js";
import { requestList } from "./requests.js";

const PAGE = 100;
const MAX_SHOWN = 10_000; // the API's limit

export function sandboxPage(name) {
  const path = `/sandboxes/${encodeURIComponent(name)}`;
  const [list, clock, state, faults] = [el("div"), el("span.clock"), el("div.state"), el("section.card.faults")];
  const pause = el("button", { ariaPressed: "false", onclick: togglePause }, "Pause");
  let [limit, paused] = [PAGE, false];
  const requests = requestList(() => {
    limit = Math.min(limit + PAGE, MAX_SHOWN);
    if (paused) togglePause();
  });
  const title = el("div.title", el("h1", name), clock, pause);
  const content = el("div.content", { hidden: true }, title, state, faults, requests.node);

  function togglePause() {
    paused = !paused;
    pause.ariaPressed = String(paused);
    pause.textContent = paused ? "Resume" : "Pause";
  }

  async function refresh() {
    if (paused) return;
    const { sandboxes } = await get("/sandboxes");
    draw(list, sandboxes, () => sandboxes.map((each) => sandboxLink(each, name)));
    const outline = sandboxes.find((each) => each.name === name);
    if (!outline) {
      content.hidden = true;
      throw new Error(`There is no sandbox "${name}". It may have been removed, or have expired.`);
    }
    const journalPath = `/journal?after=${Math.max(outline.requests - limit, 0)}&limit=${limit}`;
    const [time, summary, armed, journal] = await Promise.all(
      ["/clock", "/summary", "/faults", journalPath].map((part) => get(path + part)),
    );
    if (paused) return;
    const now = `${time.now.slice(0, 19).replace("T", " ")} UTC`;
    draw(clock, [now, time.frozen], () => [now, time.frozen && el("span.badge.info", "frozen")]);
    draw(state, summary, () => Object.entries(summary).map(serviceCard));
    draw(faults, armed, () => [el("h2", "Faults"), armed.faults.map(faultRow)]);
    faults.hidden = !armed.faults.length;
    requests.show(journal);
    content.hidden = false;
  }

  const sidebar = el("nav.sandboxes", { ariaLabel: "Sandboxes" }, el("h2", "Sandboxes"), list);
  return { node: el("div.columns", sidebar, content), refresh };
}

function sandboxLink({ name, requests, in_flight, faults }, current) {
  const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const counts = [counted(requests, "request"), in_flight && `${in_flight} open`, faults && counted(faults, "fault")];
  const properties = { href: `#/sandbox/${name}`, ariaCurrent: name === current ? "page" : null };
  return el("a", properties, el("b", name), el("small", counts.filter(Boolean).join(" · ")));
}

const serviceCard = ([service, counts]) =>
  el("section.card", el("h2", SERVICE_NAMES[service]), pairs(Object.entries(counts), "counts"));

function faultRow(fault) {
  const effect = [fault.delay_seconds && `delay ${fault.delay_seconds} s`, fault.hold && "hold", fault.error];
  const terms = [
    fault.when === "after" && "after the handler",
    fault.after_frames && `after ${fault.after_frames} frames`,
    fault.rate && `${+(fault.rate * 100).toPrecision(6)}% of calls`,
    "retry_after" in fault && `Retry-After ${fault.retry_after}`,
    fault.released && "released",
  ];
  const tone = fault.times && !fault.fired ? "warn" : "plain"; // `verify` fails on such a one
  return el(
    "div.fault",
    el("span.service", SERVICE_NAMES[fault.service]),
    el("code", fault.on),
    el("b", effect.filter(Boolean).join(", then ")),
    el("span.muted", terms.filter(Boolean).join(" · ")),
    el(`span.badge.${tone}`, `fired ${fault.fired}${fault.times ? ` of ${fault.times}` : ""}`),
  );
}
