// The lists of sandboxes and of failed tests, beside the chosen one.

import { linkTo } from "../address.js";
import { get } from "../api.js";
import { el, keyedList, searchBox, setText, watchAim } from "../dom.js";
import { counted } from "../text.js";
import { failedTestView } from "./failed.js";
import { sandboxView } from "./sandbox.js";

const FEW = 8; // more than this get a filter

export function sandboxesPage() {
  const list = keyedList(el("div.links"), ({ name }) => name, sandboxLink);
  const filter = searchBox("Find a sandbox", "", showList);
  const isAiming = watchAim(list.node);
  const slot = el("div");
  filter.hidden = true;
  const failed = keyedList(el("div.links"), ({ number }) => number, failedTestLink);
  const isAimingAtTests = watchAim(failed.node);
  const failedPart = el("div.failed-tests", { hidden: true }, el("h3", "Failed tests"), failed.node);
  let [outlines, failedTests, chosen, view, isChosenInSight] = [[], [], "default", null, false];
  let shown; // the link of the sandbox or the test that the view is of

  const linkOf = (kind, name) => linkTo(kind === "test" ? [kind, name] : ["sandbox", name || "default"]);
  const shows = (kind, name) => kind !== "contract" && linkOf(kind, name) === shown;

  /** Says whether the view is one that was kept as the reader left it. */
  function go(kind, [name, ...rest], query) {
    if (!shows(kind, name)) {
      shown = linkOf(kind, name);
      if (kind !== "test") chosen = name || "default";
      view = kind === "test" ? failedTestView(name) : sandboxView(chosen);
      slot.replaceChildren(view.node);
    }
    isChosenInSight = false;
    showList();
    return view.go(rest, query);
  }

  function showList() {
    const wanted = filter.value.trim().toLowerCase();
    list.show(outlines.filter(({ name }) => name.toLowerCase().includes(wanted)));
    failed.show(failedTests);
    failedPart.hidden = !failedTests.length;
    for (const link of sidebar.querySelectorAll("a")) link.ariaCurrent = link.hash === shown ? "page" : null;
    view.showTests?.(outlines.find(({ name }) => name === chosen)?.test, failedTests);
  }

  async function refreshList() {
    const [{ sandboxes }, { tests }] = await Promise.all([get("/sandboxes"), get("/failed-tests")]);
    if (!isAimingAtTests()) failedTests = tests;
    if (isAiming()) {
      // Removed ones keep their places for now, or the links after them would move.
      const places = new Map(outlines.map(({ name }) => [name, { name, isGone: true }]));
      for (const outline of sandboxes) places.set(outline.name, outline);
      outlines = [...places.values()];
    } else {
      outlines = sandboxes;
      filter.hidden = outlines.length <= FEW && !filter.value;
    }
    showList();
    if (!isChosenInSight) scrollWithin(list.node, list.rows.get(chosen)?.node);
    isChosenInSight = true;
  }

  const sidebar = el("nav.sandboxes", { ariaLabel: "Sandboxes" }, filter, list.node, failedPart);
  const refresh = () => Promise.all([refreshList(), view.refresh()]);
  const isPaused = () => view.isPaused?.();
  return { node: el("div.columns", sidebar, slot), go, shows, refresh, isPaused, chosen: () => chosen };
}

/** `scrollIntoView` would move the page too. */
function scrollWithin(list, link) {
  if (!link) return;
  const [outer, inner] = [list, link].map((node) => node.getBoundingClientRect());
  const beyond = (start, end) => Math.min(inner[start] - outer[start], 0) + Math.max(inner[end] - outer[end], 0);
  list.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

/** pytest's `tests/test_shop.py::test_cart[a]` as the test's own name, and where it is. */
function testParts(name) {
  const start = name.split("[")[0].lastIndexOf("::");
  return start < 0 ? [name, ""] : [name.slice(start + 2), name.slice(0, start)];
}

function failedTestLink({ number, name }) {
  const [title, place] = testParts(name);
  return { node: el("a", { href: linkTo(["test", number]), title: name }, el("b.bad", title), el("small", place)) };
}

function sandboxLink({ name }) {
  const counts = el("small");

  function show({ test, requests, in_flight, faults, isGone }) {
    if (isGone || test) return setText(counts, isGone ? "removed" : `running ${testParts(test)[0]}`);
    const parts = [counted(requests, "request"), in_flight && `${in_flight} open`, faults && counted(faults, "fault")];
    setText(counts, parts.filter(Boolean).join(" · "));
  }

  return { node: el("a", { href: linkTo(["sandbox", name]), title: name }, el("b", name), counts), show };
}
