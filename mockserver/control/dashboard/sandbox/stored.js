// A sandbox's stored data: every list that the control contract marks with `x-stored-data`.

import { amendAddress, linkTo, refreshNow } from "../address.js";
import { NotFound, TokenRequired, Unreachable, get, known, sandboxPath, titleOf } from "../api.js";
import { draw, el, keyedList, pairs, searchBox, setText, watchAim } from "../dom.js";
import { holdsWords } from "../text.js";
import { itemRow } from "./items.js";

const PAGE = 50;
const OWN_PARAMETERS = ["offset", "limit", "brief", "id", "masked", "text", "newest", "all"]; // the others are filters

function collections() {
  const marked = Object.entries(known.control.paths).filter(([, item]) => item.get?.["x-stored-data"]);
  return marked.map(([path, { get: operation }]) => {
    const [service, ...rest] = path.split("/").slice(3);
    const { operationId, parameters, "x-stored-data": title } = operation;
    return { service, name: rest.join("/"), title, operationId, parameters };
  });
}

export function storedTab(sandbox, [service, name], query) {
  const all = collections();
  const chosen = all.find((each) => each.service === service && each.name === name) ?? all[0];
  const menus = Object.keys(known.services).map((each) => serviceMenu(sandbox, each, all, chosen));
  const browser = chosen && itemBrowser(sandbox, chosen, query);
  const counts = el("div");

  async function refresh(isPaused) {
    await browser?.refresh(isPaused);
    if (isPaused) return;
    const summary = await get(`${sandboxPath(sandbox)}/summary`);
    draw(counts, summary, () => pairs(Object.entries(summary[chosen?.service] ?? {}), "counts"));
  }

  const node = el("div.content", el("div.card.access", menus), browser?.node, counts);
  return { node, refresh, link: browser?.link ?? (() => linkTo(["sandbox", sandbox, "data"])) };
}

function serviceMenu(sandbox, service, all, chosen) {
  const link = (each) => {
    const href = linkTo(["sandbox", sandbox, "data", service, each.name]);
    return el("a", { href, ariaCurrent: each === chosen ? "page" : null }, each.title);
  };
  const links = all.filter((each) => each.service === service).map(link);
  return el("section", el("h2", titleOf(service)), el("nav.chips", links));
}

const pathOf = (sandbox, { service, name }) => `${sandboxPath(sandbox)}/${service}/${name}`;

function itemBrowser(sandbox, collection, query) {
  const takes = (name) => collection.parameters.some((each) => each.name === name);
  const inputs = collection.parameters
    .filter((each) => !OWN_PARAMETERS.includes(each.name))
    .map((each) => filterInput(sandbox, each, query[each.name], () => goTo(0)));
  const search = searchBox("Search", query.text ?? "", () => (isPaused ? searchKept() : goTo(0)));
  const filters = () => Object.fromEntries(inputs.map(({ name, input }) => [name, input.value]));
  const [isBrief, isNewestFirst] = [takes("brief") && takes("id"), takes("newest")];
  const read = (more) => get(pathOf(sandbox, collection), { ...filters(), all: takes("all"), masked: true, ...more });

  let [offset, opened, total] = [Math.max(parseInt(query.offset) || 0, 0), query.open, 0];
  let [isPaused, isDue] = [false, true]; // a page is due when the reader has asked for it
  const list = keyedList(el("div"), ({ key }) => key, makeRow);
  const isAiming = watchAim(list.node);
  const [status, held] = [el("span"), el("span", { hidden: true }, "New items wait until the open one is closed.")];
  const previous = el("button", { hidden: true, onclick: () => goTo(offset - PAGE) }, "Previous");
  const next = el("button", { hidden: true, onclick: () => goTo(offset + PAGE) }, "Next");
  const parts = ["sandbox", sandbox, "data", collection.service, collection.name];
  const link = () => linkTo(parts, { ...filters(), text: search.value, offset, open: opened });

  function makeRow({ key }) {
    const row = itemRow(readWhole, key === opened, (isOpen) => {
      if (isOpen || opened === key) opened = isOpen ? key : null;
      amendAddress(link());
    });
    return { ...row, show: (keyed) => row.show(keyed?.item) };
  }

  async function readWhole(item, hasGone) {
    if (isBrief) return (await read({ id: item.id }).catch(refusedFilter)).items[0];
    return hasGone ? undefined : item;
  }

  /** Gives each item a key that lasts while others come: its id, its name, or else its place from the oldest. */
  async function readPage(start) {
    const asked = { text: search.value.trim(), offset: start, limit: PAGE, brief: isBrief, newest: isNewestFirst };
    const page = await read(asked).catch(refusedFilter);
    const areNamed = new Set(page.items.map(({ name }) => name)).size === page.items.length;
    const place = (index) => (isNewestFirst ? page.total - start - index : start + index);
    const keyOf = (item, index) => String(item.id ?? ((areNamed && item.name) || place(index)));
    return { ...page, items: page.items.map((item, index) => ({ key: keyOf(item, index), item })) };
  }

  function goTo(start) {
    [offset, opened, isDue] = [Math.max(start, 0), null, true];
    list.show([]);
    amendAddress(link());
    refreshNow();
  }

  function searchKept() {
    for (const row of list.rows.values()) row.node.hidden = !holdsWords(row.text(), search.value);
    setText(status, "Paused: only the kept items are searched.");
    amendAddress(link());
  }

  const openRows = () => [...list.rows.values()].filter(({ node }) => node.open);

  async function keepUp() {
    const asked = link();
    let page = await readPage(offset);
    const isHeld = !isDue && (isAiming() || openRows().length > 0);
    if (isHeld && isNewestFirst && page.total > total) page = await readPage(offset + page.total - total);
    if (asked !== link() || (isPaused && !isDue)) return;
    if (!isHeld) return show(page);
    const latest = new Map(page.items.map((each) => [each.key, each]));
    for (const [key, row] of list.rows) row.show(latest.get(key)); // in place, so that nothing moves
  }

  function show(page) {
    [total, isDue] = [page.total, false];
    list.show(page.items);
    for (const { node } of list.rows.values()) node.hidden = false;
    const range = `${offset + 1} to ${offset + page.items.length} of ${total}${isNewestFirst ? ", newest first" : ""}.`;
    setText(status, page.refusal ?? (page.items.length ? range : "There are none."));
    previous.hidden = offset === 0;
    next.hidden = offset + PAGE >= total;
  }

  async function refresh(isPausedNow) {
    isPaused = isPausedNow;
    for (const control of [previous, next, ...inputs.map(({ input }) => input)]) control.disabled = isPaused;
    if (isDue || !isPaused) await keepUp();
    held.hidden = !openRows().length;
    await Promise.all(openRows().map((row) => row.load(isPaused)));
  }

  const title = el("div.title", el("h2", collection.title), search, inputs.map(({ node }) => node));
  const footer = el("p.footer", status, previous, next, held);
  return { node: el("section.card.list.stored", title, list.node, footer), refresh, link };
}

function refusedFilter(error) {
  if ([NotFound, TokenRequired, Unreachable].some((kind) => error instanceof kind)) throw error;
  return { items: [], total: 0, refusal: error.message };
}

/** `x-choices` names the list whose items are the parameter's values. */
function filterInput(sandbox, parameter, value = "", oninput) {
  const { name, description = parameter.schema.description ?? "" } = parameter;
  const source = collections().find((each) => each.operationId === parameter["x-choices"]);
  const input = el("input", { value, oninput, title: description, size: 10, placeholder: "all" });
  const choices = el("datalist", { id: `choices-${name}` });
  if (source) {
    input.setAttribute("list", choices.id);
    input.addEventListener("focus", async () => {
      const { items } = await get(pathOf(sandbox, source), { masked: true }).catch(() => ({ items: [] }));
      choices.replaceChildren(...items.map((item) => el("option", { value: item.name })));
    });
  }
  return { name, input, node: el("label", el("span.muted", name), input, choices) };
}
