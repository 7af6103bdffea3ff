// How to call one operation in one sandbox: the address, the credential, and a curl line.

import { hasToken, isPassword, known, withQuery } from "../api.js";
import { copyButton, el, pairs, prose, section, setText } from "../dom.js";
import { curlLine, exampleOf } from "./example.js";

const BEARER = { place: "header", name: "Authorization", prefix: "Bearer " };
const HANDSHAKE = [
  "Connection: Upgrade",
  "Upgrade: websocket",
  "Sec-WebSocket-Version: 13",
  "Sec-WebSocket-Key: bW9ja3NlcnZlci1ub25jZQ==",
];

/** `sandbox` is what the control API says of it. */
export function callView({ name, contract, sandbox }, path, method, operation, parameters) {
  const service = known.services[name];
  const url = service && sandbox[name].url;
  const root = service ? url.slice(0, url.length - service.base_path.length) : location.origin;
  const credential = credentialOf(name, contract, operation, sandbox);
  const inputs = parameters.filter((each) => each.in === "path" || each.required).map((parameter) => {
    const value = !service && parameter.name === "sandbox" ? sandbox.name : startingValue(parameter);
    return { parameter, input: el("input", { value, placeholder: placeholderOf(parameter), oninput: show }) };
  });
  const line = el("pre.curl", { tabIndex: 0 });

  function command(secret) {
    const given = inputs.map(({ parameter, input }) => ({ ...parameter, value: input.value || input.placeholder }));
    if (secret) given.push({ in: credential.place, name: credential.name, value: credential.prefix + secret });
    const at = (place) => given.filter((each) => each.in === place).map((each) => [each.name, each.value]);
    const filled = at("path").reduce((text, [key, value]) => text.replace(`{${key}}`, encodeURIComponent(value)), path);
    return curlLine({
      method: method.toUpperCase(),
      url: withQuery(root + filled, Object.fromEntries(at("query"))),
      headers: [...at("header").map((pair) => pair.join(": ")), ...("101" in operation.responses ? HANDSHAKE : [])],
      requestBody: operation.requestBody,
      isVendors: "x-bound-to" in operation || "x-unbound" in operation,
    });
  }

  function show() {
    setText(line, command(credential?.shown));
  }

  show();
  const facts = [
    ...(service ? [["sandbox", sandbox.name]] : []),
    ["address", `${method.toUpperCase()} ${root}${path}`],
    ["credential", credential ? credentialText(credential) : "None is needed."],
    ...inputs.map(({ parameter, input }) => [parameter.name, Object.assign(input, { ariaLabel: parameter.name })]),
  ];
  const copy = copyButton("the curl line", () => command(credential?.value));
  return section("How to call it", pairs(facts), section(["curl", copy], line));
}

const placeholderOf = ({ name }) => name.toUpperCase();

/** An id cannot be made up, so it is left for the reader to fill in. */
function startingValue(parameter) {
  const isId = parameter.schema?.format === "uuid" && parameter.example === undefined;
  return isId ? "" : String(exampleOf(parameter));
}

function credentialOf(name, contract, operation, sandbox) {
  const choices = (operation.security ?? contract.security ?? []).map((each) => Object.keys(each)[0]);
  const schemeName = choices.find(Boolean);
  if (!schemeName) return null;
  const scheme = contract.components.securitySchemes[schemeName];
  const place = scheme.type === "apiKey" ? { place: scheme.in, name: scheme.name, prefix: "" } : BEARER;
  const field = known.services[name]?.credentials[schemeName];
  const own = field && sandbox[name][field];
  const isNeeded = !choices.includes(undefined) || (name === "control" && hasToken());
  const value = own || (isNeeded ? "YOUR_TOKEN" : null);
  const shown = own && isPassword(name, field) ? "***" : value;
  return { ...place, description: scheme.description, value, shown };
}

function credentialText({ place, name, prefix, description, value, shown }) {
  const sent = `${name}${place === "header" ? ": " : "="}${prefix}${shown ?? "TOKEN"}`;
  const remark = !value ? "This sandbox needs none." : shown !== value && "Copy puts the real one in the curl line.";
  return [el("p", sent), el("p.muted", prose([description, remark].filter(Boolean).join(" ")))];
}
