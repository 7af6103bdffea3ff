// A sandbox's stored data: every list that the control contract marks with `x-stored-data`.

import { amendAddress, linkTo, refreshNow } from "../address.js";
import { NotFound, TokenRequired, Unreachable, get, known, sandboxPath, titleOf } from "../api.js";
import { draw, el, keyedList, pairs, setText, watchAim } from "../dom.js";
import { flowView } from "../requests/flow.js";
import { valueView } from "../value.js";

const PAGE = 50;
const OWN_PARAMETERS = ["offset", "limit", "brief", "id", "masked"]; // the others are offered as filters
const MAX_FACTS = 4;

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

  async function refresh(isPaused) {
    await browser?.refresh(isPaused);
    if (isPaused) return;
    const summary = await get(`${sandboxPath(sandbox)}/summary`);
    for (const menu of menus) menu.show(summary);
  }

  const node = el("div.content", el("div.access", menus.map((menu) => menu.node)), browser?.node);
  return { node, refresh, link: browser?.link ?? (() => linkTo(["sandbox", sandbox, "data"])) };
}

function serviceMenu(sandbox, service, all, chosen) {
  const counts = el("div");
  const link = (each) => {
    const href = linkTo(["sandbox", sandbox, "data", service, each.name]);
    return el("a", { href, ariaCurrent: each === chosen ? "page" : null }, each.title);
  };
  const links = el("nav.chips", all.filter((each) => each.service === service).map(link));
  const show = (summary) => draw(counts, summary[service], () => pairs(Object.entries(summary[service]), "counts"));
  return { node: el("section.card", el("h2", titleOf(service)), links, counts), show };
}

const pathOf = (sandbox, { service, name }) => `${sandboxPath(sandbox)}/${service}/${name}`;

function itemBrowser(sandbox, collection, query) {
  const takes = (name) => collection.parameters.some((each) => each.name === name);
  const inputs = collection.parameters
    .filter((each) => !OWN_PARAMETERS.includes(each.name))
    .map((each) => filterInput(sandbox, each, query[each.name], () => turnTo(0)));
  const filters = () => Object.fromEntries(inputs.map(({ name, input }) => [name, input.value]));
  const read = (more) => get(pathOf(sandbox, collection), { ...filters(), masked: true, ...more });
  const isBrief = takes("brief") && takes("id");
  const whole = async (item) => (isBrief ? (await read({ id: item.id })).items[0] : item);

  let [offset, opened, isDue] = [Math.max(parseInt(query.offset) || 0, 0), query.open, true];
  const keyOf = (item, index) => String(item.id ?? offset + index);
  const list = keyedList(el("div"), keyOf, (item, index) => {
    const key = keyOf(item, index);
    return itemRow(whole, key === opened, (isOpen) => {
      if (isOpen || opened === key) opened = isOpen ? key : null;
      amendAddress(link());
    });
  });
  const isAiming = watchAim(list.node);
  const [status, held] = [el("span"), el("span", { hidden: true }, "The list is not refreshed while an item is open.")];
  const previous = el("button", { hidden: true, onclick: () => turnTo(offset - PAGE) }, "Previous");
  const next = el("button", { hidden: true, onclick: () => turnTo(offset + PAGE) }, "Next");
  const link = () =>
    linkTo(["sandbox", sandbox, "data", collection.service, collection.name], { ...filters(), offset, open: opened });

  function turnTo(start) {
    [offset, opened, isDue] = [Math.max(start, 0), null, true];
    list.show([]);
    amendAddress(link());
    refreshNow();
  }

  const hasOpenItem = () => list.node.querySelector(":scope > [open]") !== null;
  const isHeld = (isPaused) => !isDue && (isPaused || isAiming() || hasOpenItem());

  async function refresh(isPaused) {
    held.hidden = !hasOpenItem();
    if (isHeld(isPaused)) return;
    const asked = link();
    const page = await read({ offset, limit: PAGE, brief: isBrief }).catch(refusedFilter);
    if (asked !== link() || isHeld(isPaused)) return;
    isDue = false;
    list.show(page.items);
    const range = `${offset + 1} to ${offset + page.items.length} of ${page.total}.`;
    setText(status, page.refusal ?? (page.items.length ? range : "There are none."));
    previous.hidden = offset === 0;
    next.hidden = offset + PAGE >= page.total;
  }

  const title = el("div.title", el("h2", collection.title), inputs.map(({ node }) => node));
  const footer = el("p.footer", status, previous, next, held);
  return { node: el("section.card.list.stored", title, list.node, footer), refresh, link };
}

function refusedFilter(error) {
  if ([NotFound, TokenRequired, Unreachable].some((kind) => error instanceof kind)) throw error;
  return { items: [], total: 0, refusal: error.message };
}

/** `x-choices` names the list whose items are the parameter's values. Left out, it means the first of them. */
function filterInput(sandbox, parameter, value = "", oninput) {
  const { name, description = parameter.schema.description ?? "" } = parameter;
  const source = collections().find((each) => each.operationId === parameter["x-choices"]);
  const placeholder = source ? "the first" : "all";
  const input = el("input", { value, oninput, title: description, size: 14, placeholder });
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

function itemRow(whole, startsOpen, onToggle) {
  const [summary, details] = [el("summary"), el("div.details")];
  const node = el("details.row", { open: startsOpen }, summary, details);
  let item;

  node.addEventListener("toggle", async () => {
    onToggle(node.open);
    if (!node.open) return;
    const view = await whole(item).then(itemView, (error) => el("p.bad", error.message));
    details.replaceChildren(...[view].flat());
  });

  function show(latest) {
    item = latest;
    draw(summary, item, () => itemSummary(item));
  }

  return { node, show };
}

function itemSummary(item) {
  const isFact = ([name, value]) => !/(^|_)(id|at)$/.test(name) && typeof value !== "object" && !/^$|\n/.test(value);
  const facts = Object.entries(item).filter(isFact);
  const [titleName, title] = facts.find(([name]) => name === "name") ?? facts[0] ?? ["id", item.id];
  const others = facts.filter(([name]) => name !== titleName).slice(0, MAX_FACTS);
  return [el("b", String(title)), el("span.muted", others.map((pair) => pair.join(": ")).join(" · "))];
}

function itemView(item) {
  if (!item) return el("p.muted", "It is no longer there.");
  const { graph, ...fields } = item;
  return [...(graph ? [flowView(graph)] : []), valueView(fields)];
}
