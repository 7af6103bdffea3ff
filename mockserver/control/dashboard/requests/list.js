// The journal, newest first. While someone reads it, it holds still, and a button counts what has come since.

import { amendAddress, linkTo, refreshNow } from "../address.js";
import { get } from "../api.js";
import { el, keyedList, searchBox, setText, watchAim } from "../dom.js";
import { counted } from "../text.js";
import { requestRow } from "./row.js";

const PAGE = 100;
const MAX_ROWS = 10_000; // the API's limit

/** `source` is a sandbox or a failed test: its `path` in the API, its address's `parts`, and a `sandbox` to call. */
export function requestsTab(source, query) {
  const path = `${source.path}/journal/rows`;
  const search = searchBox("Search everything", query.text ?? "", changeFilter);
  const failedOnly = el("input", { type: "checkbox", checked: Boolean(query.failed), onchange: changeFilter });
  const news = el("button.news", { hidden: true, onclick: startOver });
  const older = el("button", { hidden: true, onclick: wantOlder }, "Load older");
  const [status, notice] = [el("span"), el("p.notice", { hidden: true })];
  const tools = el("div.title.tools", search, el("label", failedOnly, "Failed only"), el("span.waiting", news));
  const list = keyedList(el("div.rows"), ({ number }) => `${journal} ${number}`, makeRow);
  const isAiming = watchAim(list.node);

  let journal = query.journal; // the id of the one that the rows are from
  let rows = [];
  let opened = new Set(numbersIn(query.open));
  let task = showFirst; // what the reader has asked for, which even a pause does not hold back
  let [isPaused, isFilteredHere] = [false, false];

  const filters = () => ({ text: search.value, failed: failedOnly.checked && "1" });
  const read = (range) => get(path, { text: search.value.trim(), failed: failedOnly.checked, limit: PAGE, ...range });

  function link() {
    const open = opened.size ? { open: [...opened].join(), journal } : {};
    return linkTo(source.parts, { ...filters(), ...open });
  }

  function noteAddress() {
    if (list.node.isConnected) amendAddress(link());
  }

  function makeRow({ number }) {
    const from = journal;
    const readEntry = () => get(`${path}/${number}`, { journal: from });
    return requestRow(source.sandbox, readEntry, opened.has(number), (isOpen) => {
      if (from !== journal) return;
      opened[isOpen ? "add" : "delete"](number);
      noteAddress();
    });
  }

  function ask(next) {
    task = next;
    refreshNow();
  }

  function startOver() {
    notice.hidden = true;
    noteAddress();
    ask(showNewest);
  }

  /** During a pause only the kept rows are searched, since the server may no longer have them. */
  function changeFilter() {
    if (!isPaused) return startOver();
    isFilteredHere = true;
    for (const row of list.rows.values()) row.filter(search.value, failedOnly.checked);
    const count = list.node.querySelectorAll(":scope > :not([hidden])").length;
    setText(status, `Paused: ${count} of ${counted(rows.length, "kept request")} shown.`);
    older.hidden = true;
    noteAddress();
  }

  /** Follows a link during a pause, without giving up the kept rows. */
  function goWithin(query) {
    [search.value, failedOnly.checked] = [query.text ?? "", Boolean(query.failed)];
    changeFilter();
    const wanted = numbersIn(query.open).map((number) => list.rows.get(`${journal} ${number}`)?.node);
    for (const node of wanted.filter(Boolean)) node.open = true;
    requestAnimationFrame(() => wanted[0]?.scrollIntoView());
  }

  function wantOlder() {
    ask(showOlder);
  }

  const isScrolledPast = () => list.node.getBoundingClientRect().top < tools.getBoundingClientRect().bottom - 2;
  const isBeingRead = () =>
    rows.length > 0 && (opened.size > 0 || rows.length > PAGE || isScrolledPast() || isAiming());

  function show(page, shown) {
    if (page.journal !== journal) opened = new Set();
    opened = new Set(shown.map(({ number }) => number).filter((number) => opened.has(number)));
    [journal, rows] = [page.journal, shown];
    list.show(rows);
    for (const { node } of list.rows.values()) node.hidden = false;
    noteAddress();
    offer(page.newer && `Show ${counted(page.newer, "newer request")}`);
    older.hidden = rows.length + page.newer >= page.matching;
    setText(status, statusOf(page, rows.length, search.value.trim() || failedOnly.checked));
  }

  function offer(text) {
    news.hidden = !text;
    setText(news, text || "");
  }

  /** A shared address may open a request that is no longer among the newest, or no longer there. */
  async function showFirst() {
    const wanted = [...opened];
    let page = await read();
    journal ??= page.journal;
    const isMissing = (number) => page.journal !== journal || !page.rows.some((row) => row.number === number);
    if (page.journal === journal && wanted.some(isMissing)) {
      const before = Math.max(...wanted) + 1;
      const around = await read({ before, limit: Math.min(before - Math.min(...wanted) + PAGE, MAX_ROWS) });
      if (around.rows.length) page = around;
    }
    const why = page.journal === journal ? "is not in the journal" : "went when the sandbox was reset";
    notice.hidden = !wanted.some(isMissing);
    setText(notice, `Request #${wanted.find(isMissing)} ${why}.`);
    show(page, page.rows);
    const row = [...list.rows.values()].find(({ node }) => node.open);
    await row?.load(); // until then the page may be too short to scroll
    if (row?.node.getBoundingClientRect().top > innerHeight / 2) row.node.scrollIntoView();
  }

  async function showNewest() {
    const page = await read();
    show(page, page.rows);
    if (isScrolledPast()) list.node.scrollIntoView();
  }

  async function showOlder() {
    const page = await read({ before: rows.at(-1).number });
    if (page.journal !== journal) return;
    show({ ...page, newer: Math.max(page.newer - rows.length, 0) }, [...rows, ...page.rows]);
  }

  async function keepUp() {
    const page = await read();
    if (task) return;
    if (!isBeingRead()) return show(page, page.rows);
    if (page.journal !== journal) return offer("The sandbox was reset. Show the new requests");
    await updateInPlace();
  }

  /** Brings up to date the rows that are shown, and adds or removes none. */
  async function updateInPlace() {
    const limit = Math.max(rows.findLastIndex(({ done }) => !done) + 1, PAGE);
    const page = await read({ before: rows[0].number + 1, limit });
    if (task || page.journal !== journal) return;
    const latest = new Map(page.rows.map((row) => [row.number, row]));
    const inSight = [...list.node.children].filter(isInSight);
    const anchor = inSight.find((row) => row.open) ?? inSight.find((row) => row.matches(":hover")) ?? inSight[0];
    const top = anchor?.getBoundingClientRect().top;
    const couldLoadOlder = !older.hidden;
    show(page, rows.map((row) => latest.get(row.number) ?? row));
    older.hidden = !couldLoadOlder;
    if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top); // a row above may have gained a line
  }

  async function refresh(isPausedNow) {
    isPaused = isPausedNow;
    if (isFilteredHere && !isPaused) [task, isFilteredHere] = [showNewest, false];
    const asked = task;
    task = null;
    try {
      if (asked) await asked();
      else if (!isPaused) await keepUp();
    } catch (error) {
      task ??= asked;
      throw error;
    }
    // A pause is often meant to outlast a reset, after which no row could be opened.
    const wanted = [...list.rows.values()].filter((row, index) => row.node.open || (isPaused && index < PAGE));
    await Promise.all(wanted.map((row) => row.load()));
  }

  const node = el("section.card.list", tools, notice, list.node, el("p.footer", status, older));
  return { node, refresh, link, goWithin };
}

const numbersIn = (text) => text?.match(/[1-9]\d{0,11}/g)?.map(Number) ?? [];

function isInSight(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function statusOf({ total, matching, dropped }, shown, isFiltered) {
  const lost = dropped ? ` The journal has given up its oldest ${dropped.toLocaleString("en")}.` : "";
  const all = counted(total - dropped, "request");
  if (!total) return "No requests since the last reset. They appear here as they arrive.";
  if (!matching) return `Nothing matches among ${all}.${lost}`;
  return `Showing ${shown} of ${isFiltered ? `${matching.toLocaleString("en")} matching, among ` : ""}${all}.${lost}`;
}
