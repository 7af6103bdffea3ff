// One sandbox: how to reach it, its verdict, and its tabs. A tab is `{node, refresh, link}`.

import { linkTo, refreshNow } from "../address.js";
import { NotFound, get, isPassword, known, sandboxPath, titleOf } from "../api.js";
import { badge, copyButton, draw, el, pairs, setText } from "../dom.js";
import { requestsTab } from "../requests/list.js";
import { counted, decodedUrl, firstLine } from "../text.js";
import { faultsTab, problemsTab } from "./checks.js";
import { storedTab } from "./stored.js";

export function sandboxView(name) {
  const [clock, access, slot, missing] = [el("span.clock"), el("div.card.access"), el("div"), el("p.card.missing")];
  const verdict = el("a.verdict", { href: linkTo(["sandbox", name, "problems"]) });
  const running = el("span.running");
  const failures = el("a.verdict.bad.failures", { hidden: true }, el("b"), el("span"));
  const source = { path: sandboxPath(name), parts: ["sandbox", name, "requests"], sandbox: name };
  const pause = el("button.pause", { ariaPressed: "false", onclick: togglePause }, "Pause");
  const links = { requests: el("a", "Requests"), problems: el("a"), faults: el("a"), data: el("a", "Stored data") };
  const tabs = { problems: problemsTab(name), faults: faultsTab(name) };
  const content = el(
    "div.content",
    { hidden: true },
    el("div.title", el("h1", name), running, clock, pause),
    access,
    el("div.verdicts", verdict, failures),
    el("nav.tabs", { ariaLabel: "Views of the sandbox" }, Object.values(links)),
    slot,
  );
  let [current, isPaused] = [null, false];
  missing.hidden = true;

  function go([wanted, ...rest], query) {
    const kind = Object.hasOwn(links, wanted) ? wanted : "requests";
    const before = tabs[kind];
    const isAsLeft = before?.link() === linkTo(["sandbox", name, kind, ...rest], query);
    if (!isAsLeft) {
      if (kind === "requests" && isPaused && before) before.goWithin(query);
      else if (kind === "requests") tabs.requests = requestsTab(source, query);
      if (kind === "data") tabs.data = storedTab(name, rest, query);
    }
    current = tabs[kind];
    const hadFocus = slot.contains(document.activeElement);
    if (slot.firstChild !== current.node) slot.replaceChildren(current.node);
    if (hadFocus) slot.querySelector("[aria-current]")?.focus({ preventScroll: true });
    for (const [each, link] of Object.entries(links)) link.ariaCurrent = each === kind ? "page" : null;
    showLinks();
    return isAsLeft;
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

  function showTests(test, failedTests) {
    if (isPaused) return;
    draw(running, test, () => test && [badge("info", "running"), el("code", { title: test }, test)]);
    failures.hidden = !failedTests.length;
    if (failures.hidden) return;
    failures.href = linkTo(["test", failedTests[0].number]);
    setText(failures.firstChild, counted(failedTests.length, "failed test"));
    setText(failures.lastChild, failedTests[0].name);
  }

  async function refreshFrame() {
    const path = sandboxPath(name);
    const [sandbox, time, { problems }, { faults }] = await Promise.all([
      get(path),
      get(`${path}/clock`),
      get(`${path}/problems`, { masked: true }),
      get(`${path}/faults`, { masked: true }),
    ]);
    const now = `${time.now.slice(0, 19).replace("T", " ")} UTC`;
    draw(clock, [now, time.frozen], () => [now, time.frozen && badge("info", "frozen")]);
    draw(access, sandbox, () => Object.keys(known.services).map((service) => accessLine(service, sandbox[service])));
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
      if (isPaused && current !== tabs.requests) await tabs.requests?.refresh(true); // so that its rows are kept too
    } catch (error) {
      if (!(error instanceof NotFound)) throw error;
      const gone = `There is no sandbox "${name}". It may have been removed, or have expired.`;
      if (!isPaused) showVerdict(verdict, null);
      if (!content.hidden) throw new Error(`${gone} This is how it last was.`);
      missing.hidden = false;
      setText(missing, gone);
    }
  }

  return { node: el("div", missing, content), go, refresh, showTests, isPaused: () => isPaused };
}

function accessLine(service, fields) {
  const row = ([field, value]) => {
    if (!value) return [field, el("span.muted", "none")];
    return [field, [el("span.value", isPassword(service, field) ? "***" : value), copyButton(field, () => value)]];
  };
  return el("section", el("h2", titleOf(service)), pairs(Object.entries(fields).map(row)));
}

/** It is one line high, so that a new problem moves nothing. `problems` is null once the sandbox has gone. */
function showVerdict(node, problems) {
  if (!node.hasChildNodes()) node.append(el("b"), el("span"));
  const [headline, first] = node.children;
  node.className = `verdict ${!problems ? "muted" : problems.length ? "bad" : "good"}`;
  if (!problems) return setText(headline, "the sandbox has gone");
  setText(headline, `verify would ${problems.length ? `fail: ${counted(problems.length, "problem")}` : "pass"}`);
  setText(first, problems.length ? decodedUrl(firstLine(problems[0].text)) : "");
}
