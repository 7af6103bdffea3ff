// The list of sandboxes, beside the chosen one.

import { linkTo } from "../address.js";
import { get } from "../api.js";
import { el, keyedList, searchBox, setText, watchAim } from "../dom.js";
import { counted } from "../text.js";
import { sandboxView } from "./sandbox.js";

const FEW = 8; // more than this get a filter

export function sandboxesPage() {
  const list = keyedList(el("div.links"), ({ name }) => name, sandboxLink);
  const filter = searchBox("Find a sandbox", "", showList);
  const isAiming = watchAim(list.node);
  const slot = el("div");
  filter.hidden = true;
  let [outlines, chosen, view, isChosenInSight] = [[], "default", null, false];

  /** Says whether the view is one that was kept as the reader left it. */
  function go([name, ...rest], query) {
    if (!view || (name || "default") !== chosen) {
      chosen = name || "default";
      view = sandboxView(chosen);
      slot.replaceChildren(view.node);
    }
    isChosenInSight = false;
    showList();
    return view.go(rest, query);
  }

  function showList() {
    const wanted = filter.value.trim().toLowerCase();
    list.show(outlines.filter(({ name }) => name.toLowerCase().includes(wanted)));
    for (const [name, { node }] of list.rows) node.ariaCurrent = name === chosen ? "page" : null;
  }

  async function refreshList() {
    const { sandboxes } = await get("/sandboxes");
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

  const sidebar = el("nav.sandboxes", { ariaLabel: "Sandboxes" }, filter, list.node);
  const refresh = () => Promise.all([refreshList(), view.refresh()]);
  return { node: el("div.columns", sidebar, slot), go, refresh, chosen: () => chosen };
}

/** `scrollIntoView` would move the page too. */
function scrollWithin(list, link) {
  if (!link) return;
  const [outer, inner] = [list, link].map((node) => node.getBoundingClientRect());
  const beyond = (start, end) => Math.min(inner[start] - outer[start], 0) + Math.max(inner[end] - outer[end], 0);
  list.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

function sandboxLink({ name }) {
  const counts = el("small");

  function show({ requests, in_flight, faults, isGone }) {
    if (isGone) return setText(counts, "removed");
    const parts = [counted(requests, "request"), in_flight && `${in_flight} open`, faults && counted(faults, "fault")];
    setText(counts, parts.filter(Boolean).join(" · "));
  }

  return { node: el("a", { href: linkTo(["sandbox", name]), title: name }, el("b", name), counts), show };
}
