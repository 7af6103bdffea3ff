// Shows the page that the address names, and keeps it fresh. A page is `{node, refresh}`.

import { followAddress, linkTo } from "./address.js";
import { TokenRequired, Unreachable, hasRestarted, hasToken, known, learnServer, setToken } from "./api.js";
import { el, setText } from "./dom.js";
import { contractPage } from "./reference/contract.js";
import { sandboxesPage } from "./sandbox/sandboxes.js";

const REFRESH_MS = 1000;
const [main, trouble, signIn, token, wrongToken, home] = [
  "main", "#trouble", "#sign-in", "#token", "#wrong-token", "#home",
].map((selector) => document.querySelector(selector));
const sandboxes = sandboxesPage(); // it outlives a visit to the reference, so that going back finds it as it was
const scrolledTo = new Map();
let page, endRest;
let isWanted = false;

function navigate(event) {
  if (!known.control) return;
  if (page === sandboxes) {
    const left = new URL(event.oldURL).hash;
    scrolledTo.set(left, scrollY);
    home.href = left || "#/sandbox";
  }

  const { kind, parts, query } = followAddress();
  const isReference = kind === "contract";
  const staysInSandbox = page === sandboxes && sandboxes.shows(kind, parts[0]);
  const newViewsTop = staysInSandbox ? scrollY : 0;
  const isAsLeft = !isReference && sandboxes.go(kind, parts, query);
  page = isReference ? contractPage(parts, query, sandboxes.chosen()) : sandboxes;
  if (page.node !== main.firstChild) main.replaceChildren(page.node);
  scrollTo(0, isAsLeft ? (scrolledTo.get(location.hash) ?? newViewsTop) : newViewsTop);

  if (!isReference) home.href = linkTo(["sandbox", sandboxes.chosen()]);
  for (const link of document.querySelectorAll(".bar a")) {
    const isCurrent = isReference ? link.hash === linkTo(["contract", parts[0]]) : link === home;
    link.ariaCurrent = isCurrent ? "page" : null;
  }
  hurry();
}

async function refresh() {
  if (!known.control) {
    await learnServer();
    const links = Object.values(known.services).map(({ name, title }) =>
      el("a", { href: linkTo(["contract", name]) }, title),
    );
    home.after(...links);
    navigate();
  }
  // Another server may have other contracts and data. A paused page asks too, and so notices that the server has gone.
  if ((await hasRestarted()) && !page.isPaused?.()) return location.reload();
  await page.refresh();
}

async function keepFresh() {
  for (;;) {
    isWanted = false;
    if (!document.hidden && signIn.hidden) report(await refresh().catch((failure) => failure));
    if (isWanted) continue;
    await new Promise((resolve) => {
      endRest = resolve;
      setTimeout(resolve, REFRESH_MS);
    });
  }
}

function hurry() {
  isWanted = true;
  endRest?.();
}

function report(error) {
  const needsToken = error instanceof TokenRequired;
  main.hidden = needsToken;
  main.classList.toggle("stale", error instanceof Unreachable);
  trouble.hidden = !error || needsToken;
  setText(trouble, error?.message ?? "");
  if (!needsToken) return;
  signIn.hidden = false;
  wrongToken.hidden = !hasToken();
  token.focus();
}

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(token.value);
  signIn.reset();
  signIn.hidden = true;
  hurry();
});
history.scrollRestoration = "manual";
addEventListener("hashchange", navigate);
addEventListener("refresh", hurry);
document.addEventListener("visibilitychange", hurry);
keepFresh();
