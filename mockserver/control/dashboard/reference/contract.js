// An OpenAPI document, whose references the server has already followed, as a reference page.

import { amendAddress, linkTo } from "../address.js";
import { NotFound, get, sandboxPath } from "../api.js";
import { badge, draw, el, fold, prose, searchBox, section, setText, statusBadge } from "../dom.js";
import { counted, holdsWords } from "../text.js";
import { callView } from "./call.js";
import { exampleOf } from "./example.js";
import { fieldList, schemaView } from "./schema.js";

const METHODS = ["get", "post", "put", "patch", "delete"];
const BASES = {
  documented: ["good", "In the service's published documentation"],
  source: ["info", "Read from the service's source code"],
  observed: ["info", "Seen in a real client"],
  inferred: ["warn", "A reconstruction: the real service may differ"],
};
// Under a vendor's contract, by what the server says of each operation.
const STATES = {
  served: { tone: "good", label: "served" },
  undecided: { tone: "warn", label: "501 undecided", cure: "Call it, and its reply gives the lines that confirm it." },
  unbound: { tone: "bad", label: "501 unbound", cure: "Script its reply with `evoai.respond`, or bind it." },
};

function stateOf(operation, contract) {
  if (!("x-fingerprint" in contract.info)) return null;
  return operation["x-undecided"] ? "undecided" : operation["x-unbound"] ? "unbound" : "served";
}

function reasonOf({ "x-bound-to": bound, "x-undecided": guess, "x-unbound": why }) {
  if (!why) return bound ? `It is served as the model's ${bound}` : "It is served as the bundled contract has it";
  const reason = typeof why === "string" ? why : "the bindings leave it out";
  return guess ? `It may be ${guess}, but ${reason}` : `It is not bound: ${reason}`;
}

/** Its addresses and keys are those of the sandbox that the reader came from. */
export function contractPage([name, wanted], query, lastSandbox) {
  const node = el("div.content.contract");
  const view = { sandbox: lastSandbox, text: "", state: "", ...query, opened: wanted }; // it outlasts a change of keys
  let contract;

  async function refresh() {
    contract ??= await get(`/contracts/${encodeURIComponent(name)}`);
    const sandbox = await sandboxOrDefault(view.sandbox);
    const isFirst = !node.hasChildNodes();
    draw(node, sandbox, () => [
      el("h1", contract.info.title),
      (contract.info.description ?? "").split("\n\n").map((text) => el("p.about", prose(text))),
      operationList({ name, contract, sandbox }, view),
    ]);
    if (isFirst) node.querySelector(".operation[open]")?.scrollIntoView();
  }

  return { node, refresh };
}

async function sandboxOrDefault(name) {
  try {
    return await get(sandboxPath(name));
  } catch (error) {
    if (!(error instanceof NotFound)) throw error;
    return get(sandboxPath("default"));
  }
}

function operationList(api, view) {
  const methodsOf = (item) => Object.keys(item).filter((key) => METHODS.includes(key));
  const rows = Object.entries(api.contract.paths).flatMap(([path, item]) =>
    methodsOf(item).map((method) => operationRow(api, path, method, view.opened)),
  );
  const count = el("h2");
  const search = searchBox("Filter operations", view.text, () => change({ text: search.value }));
  const chips = Object.keys(STATES).map(stateChip).filter(Boolean);

  function stateChip(state) {
    const number = rows.filter((row) => row.dataset.state === state).length;
    const onclick = () => change({ state: view.state === state ? "" : state });
    return number > 0 && el("button", { onclick, value: state }, `${STATES[state].label} (${number})`);
  }

  function filter() {
    const isWanted = ({ words, state }) => holdsWords(words, view.text) && (!view.state || state === view.state);
    for (const row of rows) row.hidden = !isWanted(row.dataset);
    for (const chip of chips) chip.ariaPressed = String(chip.value === view.state);
    const shown = rows.filter((row) => !row.hidden).length;
    setText(count, (shown < rows.length ? `${shown} of ` : "") + counted(rows.length, "operation"));
  }

  function change(changes) {
    const { opened, text, state } = Object.assign(view, changes);
    filter();
    const parts = ["contract", api.name, ...(opened ? [opened] : [])];
    if (count.isConnected) amendAddress(linkTo(parts, { sandbox: api.sandbox.name, text, state }));
  }

  for (const row of rows) {
    row.addEventListener("toggle", () => {
      if (row.open || view.opened === row.dataset.operation) change({ opened: row.open && row.dataset.operation });
    });
  }
  filter();
  return el("section.card.list", el("div.title", count, chips, search), rows);
}

function operationRow(api, path, method, wanted) {
  const operation = api.contract.paths[path][method];
  const { operationId, summary, "x-basis": basis } = operation;
  const [tone, title] = BASES[basis] ?? ["plain", ""];
  const [state, reason] = [stateOf(operation, api.contract), reasonOf(operation)];
  const head = el(
    "summary",
    el("b.method", method.toUpperCase()),
    el("code", path),
    el("span.muted", prose(summary)),
    basis && badge(tone, basis, title),
    state && badge(STATES[state].tone, STATES[state].label),
    state && state !== "served" && el("span.why-not.muted", reason),
  );
  const row = el("details.operation", { open: operationId === wanted }, head);
  const errors = Object.values(operation.responses).flatMap((response) => response["x-errors"] ?? []);
  const stateWords = state && `${STATES[state].label} ${reason}`;
  const words = [method, path, operationId, summary, basis, stateWords, ...errors].join(" ");
  Object.assign(row.dataset, { operation: operationId, words, state: state || "" });
  const fill = () => row.append(details(api, path, method, operation));
  if (row.open) fill();
  else row.addEventListener("toggle", fill, { once: true });
  return row;
}

function details(api, path, method, operation) {
  const { operationId, description, requestBody, responses } = operation;
  const state = stateOf(operation, api.contract);
  const parameters = [...(api.contract.paths[path].parameters ?? []), ...(operation.parameters ?? [])];
  const fields = parameters.map((each) => ({
    name: each.name,
    required: each.required,
    place: each.in,
    schema: { description: each.description, ...each.schema },
  }));
  return el(
    "div.details",
    el("p", el("code", operationId), description && [" · ", prose(description)]),
    state && el("p", reasonOf(operation), ". ", prose(STATES[state].cure)),
    callView(api, path, method, operation, parameters),
    fields.length > 0 && section("Parameters", fieldList(fields)),
    requestBody && section("Request body", prose(requestBody.description), content(requestBody)),
    section("Responses", Object.entries(responses).map(responseView)),
  );
}

function responseView([status, response]) {
  const errors = (response["x-errors"] ?? []).map((error) => el("code.badge.plain", error));
  const messages = response["x-messages"];
  const body = messages ? { content: { "each message": { schema: messages } } } : response;
  return el(
    "details.response",
    { open: status < 300 },
    el("summary", statusBadge(status), el("span", prose(response.description)), errors),
    body.content ? content(body, { isFull: true }) : el("p.muted", "No body."),
  );
}

const content = (holder, options) =>
  Object.entries(holder.content ?? {}).map(([type, media]) => [
    el("p.media", type),
    schemaView(media.itemSchema ?? media.schema),
    fold("Example", () => el("pre", JSON.stringify(exampleOf(media, options), null, 2))),
  ]);
