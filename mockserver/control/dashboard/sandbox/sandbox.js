// One sandbox: how to reach it, its verdict, and its tabs. A tab is `{node, refresh, link}`.

import { linkTo, refreshNow } from "../address.js";
import { NotFound, get, isPassword, known, sandboxPath, titleOf } from "../api.js";
import { badge, copyButton, draw, el, pairs, setText } from "../dom.js";
import { requestsTab } from "../requests/list.js";
import { counted, decodedUrl } from "../text.js";
import { faultsTab, problemsTab } from "./checks.js";
import { storedTab } from "./stored.js";

export function sandboxView(name) {
  const [clock, access, slot, missing] = [el("span.clock"), el("div.access"), el("div"), el("p.card.missing")];
  const verdict = el("a.verdict", { href: linkTo(["sandbox", name, "problems"]) });
  const pause = el("button.pause", { ariaPressed: "false", onclick: togglePause }, "Pause");
  const links = { requests: el("a", "Requests"), problems: el("a"), faults: el("a"), data: el("a", "Stored data") };
  const tabs = { problems: problemsTab(name), faults: faultsTab(name) };
  const content = el(
    "div.content",
    { hidden: true },
    el("div.title", el("h1", name), clock, pause),
    access,
    verdict,
    el("nav.tabs", { ariaLabel: "Views of the sandbox" }, Object.values(links)),
    slot,
  );
  let [current, isPaused] = [null, false];
  missing.hidden = true;

  function go([wanted, ...rest], query) {
    const kind = Object.hasOwn(links, wanted) ? wanted : "requests";
    const before = tabs[kind];
    if (before?.link() !== linkTo(["sandbox", name, kind, ...rest], query)) {
      if (kind === "requests") tabs.requests = requestsTab(name, query);
      if (kind === "data") tabs.data = storedTab(name, rest, query);
    }
    current = tabs[kind];
    const hadFocus = slot.contains(document.activeElement);
    if (slot.firstChild !== current.node) slot.replaceChildren(current.node);
    if (hadFocus) slot.querySelector("[aria-current]")?.focus({ preventScroll: true });
    for (const [each, link] of Object.entries(links)) link.ariaCurrent = each === kind ? "page" : null;
    showLinks();
    return current === before;
  }

  function showLinks() {
    for (const [kind, link] of Object.entries(links)) link.href = tabs[kind]?.link() ?? linkTo(["sandbox", name, kind]);
  }

  function togglePause() {
    isPaused = !isPaused;
    pause.ariaPressed = String(isPaused);
    pause.textContent = isPaused ? "Resume" : "Pause";
    refreshNow();
  }

  async function refreshFrame() {
    const path = sandboxPath(name);
    const [sandbox, time, { problems }, { faults }] = await Promise.all([
      get(path),
      get(`${path}/clock`),
      get(`${path}/problems`, { masked: true }),
      get(`${path}/faults`),
    ]);
    const now = `${time.now.slice(0, 19).replace("T", " ")} UTC`;
    draw(clock, [now, time.frozen], () => [now, time.frozen && badge("info", "frozen")]);
    draw(access, sandbox, () => Object.keys(known.services).map((service) => accessCard(service, sandbox[service])));
    showVerdict(verdict, problems);
    setText(links.problems, `Problems (${problems.length})`);
    setText(links.faults, `Faults (${faults.length})`);
    tabs.problems.show(problems);
    tabs.faults.show(faults);
    content.hidden = false;
    missing.hidden = true;
  }

  async function refresh() {
    showLinks();
    try {
      if (!isPaused) await refreshFrame();
      await current.refresh?.(isPaused);
    } catch (error) {
      if (!(error instanceof NotFound)) throw error;
      const gone = `There is no sandbox "${name}". It may have been removed, or have expired.`;
      if (!content.hidden) throw new Error(`${gone} This is how it last was.`);
      missing.hidden = false;
      setText(missing, gone);
    }
  }

  return { node: el("div", missing, content), go, refresh };
}

function accessCard(service, fields) {
  const row = ([field, value]) => {
    if (!value) return [field, el("span.muted", "none")];
    return [field, [el("span.value", isPassword(service, field) ? "***" : value), copyButton(field, () => value)]];
  };
  return el("section.card", el("h2", titleOf(service)), pairs(Object.entries(fields).map(row)));
}

/** It is always one line high, so that a new problem moves nothing below it. */
function showVerdict(node, problems) {
  if (!node.hasChildNodes()) node.append(el("b"), el("span"));
  const [headline, first] = node.children;
  node.classList.toggle("bad", problems.length > 0);
  setText(headline, `verify would ${problems.length ? `fail: ${counted(problems.length, "problem")}` : "pass"}`);
  setText(first, problems.length ? decodedUrl(problems[0].text.split("\n")[0]) : "");
}
