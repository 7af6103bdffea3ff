// A flow as a drawing: its nodes in one column, its outputs in another, and the path that a run took.

import { badge, el, svg } from "../dom.js";

const LANES = 4; // beside the nodes, for the arrows that lead from one to another
const LANE_WIDTH = 6;

export function flowView(graph, path) {
  const [nodes, steps] = [inOrder(graph), path ?? []];
  const isNode = (name) => nodes.some((node) => node.name === name);
  const edges = [];
  const boxes = nodes.map((node) => nodeBox(node, steps, edges));
  const reached = steps.at(-1)?.target;
  const outputs = byFirstMention(graph.outputs, edges);
  const ends = outputs.map(({ name, outcome }) => {
    const box = el("div.output", el("b", name), outcome !== name && el("small", outcome));
    box.classList.toggle("taken", name === reached && !isNode(name));
    return box;
  });
  const boxOf = new Map([
    ...outputs.map(({ name }, index) => [name, ends[index]]),
    ...nodes.map(({ name }, index) => [name, boxes[index]]),
  ]);

  const lines = svg("svg", { "aria-hidden": true });
  const node = el("figure.flow", el("div.nodes", boxes), el("div.outputs", ends), lines);
  node.classList.toggle("run", Boolean(path));
  // The boxes are laid out as text, so the arrows are drawn after them, and again at each new width.
  new ResizeObserver(() => {
    const drawn = edges.filter(({ target }) => boxOf.has(target)).toSorted((a, b) => a.isTaken - b.isTaken);
    const lane = (target) => nodes.findIndex(({ name }) => name === target) % LANES;
    const arrows = drawn.map((edge) => arrow(node, edge, boxOf.get(edge.target), lane(edge.target)));
    lines.replaceChildren(...arrows);
  }).observe(node);
  return node;
}

/** Each node comes before those that it leads to, except in a loop. */
function inOrder({ start, nodes }) {
  const unseen = new Map(nodes.map((node) => [node.name, node]));
  const ordered = [];
  function visit(name) {
    const node = unseen.get(name);
    if (!unseen.delete(name)) return;
    for (const { target } of node.ports.toReversed()) visit(target);
    ordered.unshift(node);
  }
  visit(start);
  return [...ordered, ...unseen.values()];
}

/** In this order the fewest arrows cross. */
function byFirstMention(outputs, edges) {
  const mentioned = [...edges.map(({ target }) => target), ...outputs.map(({ name }) => name)];
  return outputs.toSorted((a, b) => mentioned.indexOf(a.name) - mentioned.indexOf(b.name));
}

function nodeBox({ name, type, label, ports }, steps, edges) {
  const visits = steps.filter((step) => step.node === name);
  const portLines = ports.map((port) => {
    const isTaken = visits.some((step) => step.port === port.name && step.target !== null);
    const line = el(isTaken ? "li.taken" : "li", `${port.name} → ${port.target}`);
    edges.push({ line, target: port.target, isTaken });
    return line;
  });
  const reasons = visits.map((step) => {
    const source = [step.backend, step.model].filter(Boolean).join(" / ");
    return el(
      step.target === null ? "p.because.bad" : "p.because",
      el("span.step", steps.indexOf(step) + 1),
      el("span", step.reason, step.type !== "rule" && source && [" ", el("small", source)]),
    );
  });
  return el(
    visits.length ? "div.node.taken" : "div.node",
    el("p.name", name, badge("plain", type)),
    label && el("p.muted", label),
    reasons,
    el("ul.ports", portLines),
  );
}

/** From a port's right end to an output, or from its left end along a lane to a node. An output has no lane. */
function arrow(figure, { line, isTaken }, box, lane) {
  const [origin, from, to] = [figure, line, box].map((node) => node.getBoundingClientRect());
  const y = from.top + from.height / 2 - origin.top;
  const [x, endX] = [(lane < 0 ? from.right : from.left) - origin.left, to.left - origin.left];
  const endY = to.top + (lane < 0 ? to.height / 2 : 16) - origin.top;
  const [middle, side] = [(x + endX) / 2, endX - 12 - lane * LANE_WIDTH];
  const way = lane < 0 ? `C${middle},${y} ${middle},${endY} ${endX - 6},${endY}` : `H${side} V${endY}`;
  const head = `L${endX - 1},${endY} m-5,-4 l5,4 l-5,4`;
  return svg("path", { d: `M${x},${y} ${way} ${head}`, class: isTaken ? "taken" : "" });
}
