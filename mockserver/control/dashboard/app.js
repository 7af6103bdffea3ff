// Shows the page that the address names, and keeps it fresh. A page is `{node, refresh}`.

import { TokenRequired, get, hasToken, setToken } from "./api.js";
import { contractPage } from "./contract.js";
import { SERVICE_NAMES, el } from "./dom.js";
import { sandboxPage } from "./sandbox.js";

const REFRESH_MS = 1000;
const [main, trouble, signIn, token, wrongToken] = ["main", "#trouble", "#sign-in", "#token", "#wrong-token"].map(
  (selector) => document.querySelector(selector),
);
let page;

async function start() {
  const { services } = await get("/services").catch(() => ({ services: [] })); // the page then shows what is wrong
  for (const { name, title } of services.filter(({ name }) => !(name in SERVICE_NAMES))) {
    SERVICE_NAMES[name] = title;
    document.querySelector(".bar a:last-child").before(el("a", { href: `#/contract/${name}` }, title));
  }
  navigate();
}

function navigate() {
  const [, kind, name, operation] = location.hash.split("/");
  page = kind === "contract" ? contractPage(name, operation) : sandboxPage(name || "default");
  main.replaceChildren(page.node);
  signIn.hidden = trouble.hidden = true;
  main.hidden = false;
  const current = kind === "contract" ? `#/contract/${name}` : "#/sandbox";
  for (const link of document.querySelectorAll(".bar a")) link.ariaCurrent = link.hash === current ? "page" : null;
  keepFresh(page);
}

async function keepFresh(mine) {
  while (mine === page) {
    const error = document.hidden ? null : await mine.refresh().catch((failure) => failure);
    if (mine !== page) return;
    if (error instanceof TokenRequired) return askForToken();
    trouble.hidden = !error;
    trouble.textContent = error?.message;
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
}

function askForToken() {
  main.hidden = trouble.hidden = true;
  signIn.hidden = false;
  wrongToken.hidden = !hasToken();
  token.focus();
}

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(token.value);
  signIn.reset();
  start();
});
addEventListener("hashchange", navigate);
start();
