// The journal, newest first.

import { SERVICE_NAMES, draw, el, mentions, pairs, searchBox, section, statusBadge } from "./dom.js";

const MAX_BODY_SHOWN = 20_000;
const SECRET_NAME = /auth|cookie|token|secret|password|key/i;

export function requestList(showOlder) {
  const [rows, footer, search] = [el("div"), el("p.footer"), searchBox("Filter requests", filter)];
  const failedOnly = el("input", { type: "checkbox", onchange: filter });
  const byNumber = new Map();
  let journal;

  function show(page) {
    journal = page;
    const numbers = new Set(page.requests.map((request) => request.number));
    for (const [number, row] of byNumber) {
      if (!numbers.has(number)) {
        row.remove();
        byNumber.delete(number);
      }
    }
    let older = null;
    for (const request of page.requests.map(withoutToken)) {
      if (!byNumber.has(request.number)) byNumber.set(request.number, rows.insertBefore(el("details.request"), older));
      older = byNumber.get(request.number);
      draw(older, request, () => [summary(request), details(request)]);
    }
    filter();
  }

  function filter() {
    const { requests, total, dropped } = journal;
    let shown = 0;
    for (const request of requests) {
      const row = byNumber.get(request.number);
      const text = [...row.querySelectorAll("summary > *, dd, pre")].map((part) => part.textContent).join(" ");
      row.hidden = !mentions(text, search) || (failedOnly.checked && !hasFailed(request));
      shown += !row.hidden;
    }
    draw(footer, [shown, requests.length, total, dropped], () => [
      total ? `Showing ${shown} of ${total}.` : "No requests since the last reset. They appear here as they arrive.",
      dropped > 0 && ` The journal has given up its oldest ${dropped}.`,
      total > requests.length && [` Only the newest ${requests.length} are loaded. `, older()],
    ]);
  }

  const older = () => el("button", { onclick: showOlder }, "Load older");
  const tools = el("div.title", el("h2", "Requests"), el("label", failedOnly, "Failed only"), search);
  return { node: el("section.card.list", tools, rows, footer), show };
}

const hasFailed = ({ status, error, done }) => Boolean(error) || status >= 400 || (done && !status);

/** The journal shows a token that comes from fixtures. A screen is seen by more people than a test's output. */
function withoutToken(request) {
  if (request.service !== "jevalan") return request;
  const header = ([name, value]) => [name, SECRET_NAME.test(name) ? value.replace(/^(bearer )?.+/is, "$1***") : value];
  const parameter = (part) => {
    const [name] = new URLSearchParams(part).keys();
    return SECRET_NAME.test(name) ? part.replace(/=.+/s, "=***") : part;
  };
  return {
    ...request,
    headers: Object.fromEntries(Object.entries(request.headers).map(header)),
    query: request.query.split("&").map(parameter).join("&"),
  };
}

const target = ({ path, query }) => (query ? `${path}?${query}` : path);

function summary(request) {
  const { number, at, service, method, status, error, reason, notes, done } = request;
  const remarks = [reason, ...notes].filter(Boolean).join(" · ");
  return el(
    "summary",
    el("span.number", `#${number}`),
    el("time.muted", at.slice(11, 19)),
    el("span.service", SERVICE_NAMES[service]),
    el("b.method", method),
    el("code.target", target(request)),
    el(
      "span.outcome",
      error && el("code.muted", error),
      !done && el("span.badge.info", "open"),
      status ? statusBadge(status) : done && el("span.badge.bad", "no reply"),
    ),
    remarks && el("span.reason", remarks),
  );
}

function details(request) {
  const { service, operation, at, query, headers, form, body, body_clipped } = request;
  const link = operation ? el("a", { href: `#/contract/${service}/${operation}` }, operation) : "none matches";
  return el(
    "div.details",
    section("Request", pairs([["operation", link], ["target", target(request)], ["arrived", at]])),
    query && section("Query", pairs([...new URLSearchParams(query)])),
    section("Headers", pairs(Object.entries(headers).sort())),
    form && section("Form", el("pre", JSON.stringify(form, null, 2))),
    // As it was sent: parsing would hide repeated keys and round large numbers.
    body && section("Body", el("pre", body.slice(0, MAX_BODY_SHOWN))),
    (body_clipped || body.length > MAX_BODY_SHOWN) && el("p.muted", "The body was longer than this."),
  );
}
