// An OpenAPI document, whose references the server has already followed, as a reference page.

import { get } from "./api.js";
import { el, mentions, prose, searchBox, section, statusBadge } from "./dom.js";
import { fieldList, schemaView } from "./schema.js";

const METHODS = ["get", "post", "put", "patch", "delete"];
const BASES = {
  documented: ["good", "In the service's published documentation"],
  source: ["info", "Read from the service's source code"],
  observed: ["info", "Seen in a real client"],
  inferred: ["warn", "A reconstruction: the real service may differ"],
};

export function contractPage(name, wanted) {
  const node = el("div.content.contract");

  async function refresh() {
    if (node.hasChildNodes()) return;
    const contract = await get(`/contracts/${encodeURIComponent(name)}`);
    const rows = Object.entries(contract.paths).flatMap(([path, item]) =>
      Object.keys(item).filter((key) => METHODS.includes(key)).map((method) => operationRow(contract, path, method)),
    );
    const search = searchBox("Filter operations", () => {
      for (const row of rows) row.hidden = !mentions(row.dataset.words, search);
    });
    node.append(
      el("h1", contract.info.title),
      ...(contract.info.description ?? "").split("\n\n").map((text) => el("p.about", prose(text))),
      el("section.card.list", el("div.title", el("h2", `${rows.length} operations`), search), rows),
    );
    const row = rows.find((each) => each.dataset.operation === wanted);
    row?.addEventListener("toggle", () => row.scrollIntoView(), { once: true });
    row?.toggleAttribute("open");
  }

  return { node, refresh };
}

function operationRow(contract, path, method) {
  const operation = contract.paths[path][method];
  const { operationId, summary, "x-basis": basis } = operation;
  const [tone, title] = BASES[basis] ?? ["plain", ""];
  const head = el(
    "summary",
    el("b.method", method.toUpperCase()),
    el("code", path),
    el("span.muted", prose(summary)),
    basis && el(`span.badge.${tone}`, { title }, basis),
  );
  const row = el("details.operation", head);
  const errors = Object.values(operation.responses).flatMap((response) => response["x-errors"] ?? []);
  Object.assign(row.dataset, { operation: operationId, words: [method, path, operationId, summary, basis, ...errors] });
  row.addEventListener("toggle", () => row.append(details(contract, path, operation)), { once: true });
  return row;
}

function details(contract, path, { operationId, description, security, parameters = [], requestBody, responses }) {
  const schemes = (security ?? contract.security ?? []).map((each) => Object.keys(each).join(" and ") || "none");
  const fields = [...(contract.paths[path].parameters ?? []), ...parameters].map((each) => ({
    name: each.name,
    required: each.required,
    place: each.in,
    schema: { description: each.description, ...each.schema },
  }));
  return el(
    "div.details",
    description && el("p", prose(description)),
    el("p.muted", el("code", operationId), ` · credentials: ${schemes.join(" or ") || "none"}`),
    fields.length > 0 && section("Parameters", fieldList(fields)),
    requestBody && section("Request body", prose(requestBody.description), content(requestBody)),
    section("Responses", Object.entries(responses).map(responseView)),
  );
}

function responseView([status, response]) {
  const errors = (response["x-errors"] ?? []).map((error) => el("code.badge.plain", error));
  const messages = response["x-messages"];
  return el(
    "details.response",
    { open: status < 300 },
    el("summary", statusBadge(status), el("span", prose(response.description)), errors),
    messages ? schemaView(messages) : response.content ? content(response) : el("p.muted", "No body."),
  );
}

const content = (holder) =>
  Object.entries(holder.content ?? {}).map(([type, { schema, itemSchema, example }]) => [
    el("p.media", type),
    schemaView(itemSchema ?? schema),
    example && el("pre", JSON.stringify(example, null, 2)),
  ]);
