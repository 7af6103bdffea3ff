// An opened request: why it went as it did, what was sent, and what came back.

import { linkTo } from "../address.js";
import { block, copyButton, draw, el, fold, keyedList, pairs, section, setText, statusBadge } from "../dom.js";
import { readableBody, targetOf } from "../text.js";
import { remark, valueView } from "../value.js";
import { flowView } from "./flow.js";

const DAMAGE = {
  dropped: "The connection was dropped before any reply.",
  truncated: "The connection was closed part of the way through the body.",
  malformed: "The body was sent whole, but spoilt.",
  cut: "The connection was closed before the reply had ended.",
  error_frame: "The stream ended in an error frame.",
};
const PIECE = /^[^.]*(\.(data|delta|payload|message|choices\.0))*\.(answer|delta|text|content|chunk|piece|token)$/i;
const NOT_A_PIECE = /(^[^.]*|[._](id|at|event|type|status)|[a-z](Id|At))$/;

/** The parts are drawn one by one, so that a stream's next frame disturbs none of the others. */
export function exchangeView(sandbox) {
  const [why, detail, request, reply] = [el("div.why"), el("div.detail"), el("div.part"), el("div.part")];
  const frames = frameList();

  function show(entry) {
    const { operation, headers, body, body_clipped, form, response, done } = entry;
    const remarks = remarksOf(entry);
    draw(why, remarks, () => remarks.length > 0 && pairs(remarks.map(([name, text]) => [name, remark(text)])));
    draw(detail, entry.detail, () => entry.detail && detailView(entry.detail));
    draw(request, [operation, headers, body, body_clipped, form], () => requestParts(sandbox, entry));
    const whole = response?.frames ? { ...response, body: "", frames: null } : response;
    draw(reply, [whole, !response && done], () => replyParts(whole, done, Boolean(response?.frames)));
    frames.show(response);
  }

  const sides = el("div.sides", el("div.sent", request), el("div.reply", reply, frames.node));
  return { node: el("div.exchange", why, frames.text, detail, sides), show };
}

function remarksOf({ reason, mistake, excused, unanswered, notes, damage }) {
  const remarks = [
    [excused ? "expected mistake" : "mistake", mistake],
    ...unanswered.map((text) => ["unanswered", text]),
    ["reason", reason],
    ["damage", DAMAGE[damage]],
    ...notes.map((text) => ["note", text]),
  ];
  return remarks.filter(([, text], index) => text && remarks.findIndex(([, other]) => other === text) === index);
}

function detailView({ kind = "detail", graph, path, summary, ...rest }) {
  const fields = valueView(Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null)));
  if (!graph) return [el("h2", kind), el("p", summary), fields];
  return [el("h2", kind), el("div.sides.wide", flowView(graph, path), fields)];
}

function requestParts(sandbox, entry) {
  const { service, operation, at, path, query, headers, form, body, body_clipped } = entry;
  const href = operation && linkTo(["contract", service, operation], { sandbox });
  const sent = query ? `${path}?${query}` : path;
  const facts = [
    ["operation", operation ? el("a", { href }, operation) : "none matches"],
    ["target", targetOf(entry)],
    ...(sent === targetOf(entry) ? [] : [["as sent", sent]]),
    ["arrived", at],
  ];
  return [
    el("h2", "Request"),
    pairs(facts),
    query && section("Query", pairs([...new URLSearchParams(query)])),
    section("Headers", pairs(Object.entries(headers).sort())),
    form && section("Form", valueView(form)),
    bodyView(body, headers),
    body_clipped && !form && el("p.muted", "The body was too long for the journal to keep whole."),
  ];
}

function replyParts(response, done, isStream) {
  if (!response?.status) return [el("h2", "Reply"), el("p.muted", done || response ? "None was sent." : "None yet.")];
  const { status, headers, body, body_clipped } = response;
  const isOwnError = body.startsWith('{"mockserver_error"'); // it only repeats the remarks above
  return [
    el("h2", "Reply ", statusBadge(status)),
    section("Headers", pairs(Object.entries(headers).sort())),
    isOwnError ? fold("Body", () => bodyView(body, headers)) : bodyView(body, headers),
    !body && !isStream && !body_clipped && el("p.muted", "It has no body."),
    body_clipped && el("p.muted", "The journal has not kept all of this reply."),
  ];
}

function bodyView(body, headers) {
  if (!body) return null;
  const readable = readableBody(body, headers["content-type"]);
  const asSent = readable !== body && fold("As sent", () => block(body));
  return section(["Body", copyButton("the body", () => body)], block(readable), asSent);
}

function frameList() {
  const frameRow = (frame) => ({ node: el("li", typeof frame === "string" ? frame : JSON.stringify(frame)) });
  const list = keyedList(el("ol.frames", { tabIndex: 0 }), (_, index) => index, frameRow);
  const [title, asSent] = [el("span"), block("")];
  const node = section(title, list.node, el("details.fold", el("summary", "As sent"), asSent));
  const joined = el("pre.joined", { tabIndex: 0 });
  const text = section(["Streamed text", copyButton("the text", () => joined.textContent)], joined);

  function show(response) {
    setText(joined, response?.frames && response.status !== 101 ? joinedText(response.frames) : "");
    text.hidden = !joined.textContent;
    node.hidden = !response?.frames;
    if (node.hidden) return;
    list.show(response.frames);
    setText(title, `Frames (${response.frames.length})`);
    setText(asSent, response.body);
  }

  return { node, text, show };
}

/** A vendor's contract names the field that carries the pieces. It is the text that changes most from frame to frame. */
function joinedText(frames) {
  const byField = new Map();
  for (const frame of frames) {
    for (const [path, text] of textsIn(frame, String(frame?.event ?? frame?.type))) {
      if (!byField.has(path)) byField.set(path, []);
      byField.get(path).push(text);
    }
  }
  const score = ([path, texts]) => (NOT_A_PIECE.test(path) ? 0 : new Set(texts).size - 1 + (PIECE.test(path) ? 0.5 : 0));
  const [best] = [...byField].filter((field) => score(field) > 0).sort((a, b) => score(b) - score(a));
  return best?.[1].join("") ?? "";
}

/** Only a list's first item counts: a list of sources is no part of the answer, but a list of choices holds it. */
function textsIn(value, path) {
  if (typeof value === "string") return value ? [[path, value]] : [];
  if (!value || typeof value !== "object") return [];
  const entries = Object.entries(value).slice(0, Array.isArray(value) ? 1 : undefined);
  return entries.flatMap(([name, each]) => textsIn(each, `${path}.${name}`));
}
