// An OpenAPI document, whose references the server has already followed, as a reference page.

import { amendAddress, linkTo } from "../address.js";
import { NotFound, get, sandboxPath } from "../api.js";
import { badge, el, fold, prose, searchBox, section, setText, statusBadge } from "../dom.js";
import { counted } from "../text.js";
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

/** Its addresses and keys are those of the sandbox that the reader came from. */
export function contractPage([name, wanted], query, lastSandbox) {
  const node = el("div.content.contract");

  async function refresh() {
    if (node.hasChildNodes()) return;
    const [contract, sandbox] = await Promise.all([
      get(`/contracts/${encodeURIComponent(name)}`),
      sandboxOrDefault(query.sandbox ?? lastSandbox),
    ]);
    node.append(
      el("h1", contract.info.title),
      ...(contract.info.description ?? "").split("\n\n").map((text) => el("p.about", prose(text))),
      operationList({ name, contract, sandbox }, wanted, query.text),
    );
    node.querySelector(".operation[open]")?.scrollIntoView();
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

function operationList(api, wanted, text = "") {
  const rows = Object.entries(api.contract.paths).flatMap(([path, item]) =>
    Object.keys(item).filter((key) => METHODS.includes(key)).map((method) => operationRow(api, path, method, wanted)),
  );
  const count = el("h2");
  const search = searchBox("Filter operations", text, () => {
    filter();
    noteAddress();
  });
  let opened = wanted;

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.hidden = !words.every((word) => row.dataset.words.includes(word));
    const shown = rows.filter((row) => !row.hidden).length;
    setText(count, (shown < rows.length ? `${shown} of ` : "") + counted(rows.length, "operation"));
  }

  function noteAddress() {
    const parts = ["contract", api.name, ...(opened ? [opened] : [])];
    if (count.isConnected) amendAddress(linkTo(parts, { sandbox: api.sandbox.name, text: search.value }));
  }

  for (const row of rows) {
    row.addEventListener("toggle", () => {
      if (row.open || opened === row.dataset.operation) opened = row.open && row.dataset.operation;
      noteAddress();
    });
  }
  filter();
  return el("section.card.list", el("div.title", count, search), rows);
}

function operationRow(api, path, method, wanted) {
  const operation = api.contract.paths[path][method];
  const { operationId, summary, "x-basis": basis } = operation;
  const [tone, title] = BASES[basis] ?? ["plain", ""];
  const head = el(
    "summary",
    el("b.method", method.toUpperCase()),
    el("code", path),
    el("span.muted", prose(summary)),
    basis && badge(tone, basis, title),
  );
  const row = el("details.operation", { open: operationId === wanted }, head);
  const errors = Object.values(operation.responses).flatMap((response) => response["x-errors"] ?? []);
  const words = [method, path, operationId, summary, basis, ...errors].join(" ").toLowerCase();
  Object.assign(row.dataset, { operation: operationId, words });
  const fill = () => row.append(details(api, path, method, operation));
  if (row.open) fill();
  else row.addEventListener("toggle", fill, { once: true });
  return row;
}

function details(api, path, method, operation) {
  const { operationId, description, requestBody, responses } = operation;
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
