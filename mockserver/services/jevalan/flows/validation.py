"""From a flow's text to a `Flow`, or to the first error that the daemon would report."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from typing import cast

from mockserver.services.jevalan.config import Config
from mockserver.services.jevalan.dialect import read_yaml
from mockserver.services.jevalan.errors import Invalid, LimitExceeded
from mockserver.services.jevalan.expressions.compiled import parse_expression
from mockserver.services.jevalan.flows.model import ERROR, LOW_CONFIDENCE, Condition, Flow, Node, Output, Range
from mockserver.services.jevalan.flows.references import answer_reference, references_in, template_of
from mockserver.services.jevalan.flows.signals import IDENTIFIER, IDENTIFIER_RULE, Signals
from mockserver.services.jevalan.flows.syntax import Defaults, FlowFields, NodeFields, OutputFields, read_flow
from mockserver.services.jevalan.values import quoted, to_json, trimmed

_FLOW_NAME = re.compile(r"[a-z0-9][a-z0-9-]*")
MAX_QUESTION_BYTES = 4 * 2**20
_BOOLEAN_PORTS = ("true", "false")
# What Rust parses as a float. Python would also take `1_0` and other scripts' digits.
_FLOAT = re.compile(r"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan)", re.IGNORECASE)


def parse_flow(name: str, text: str, config: Config, signals: Signals) -> Flow:
    """Reads and checks a flow, and raises `Invalid` with the first error that the daemon would report."""
    fields = cast(FlowFields, read_yaml(text, read_flow))
    declared = {node: signals.with_questions(node, body) for node, body in fields["nodes"].items()}
    heuristics = {}
    for node, body in declared.items():
        for source in (body.get("when", ""), *(entry["when"] for entry in body.get("route", ()))):
            heuristics.update(signals.named_in(node, source))

    if not _FLOW_NAME.fullmatch(name) or name == "passthrough":
        raise Invalid(f"nombre de flujo inválido: {quoted(name)} (usa [a-z0-9-])")
    for node in declared:
        if node in fields["outputs"]:
            raise Invalid(f"{quoted(node)} es a la vez nodo y salida")
    builder = NodeBuilder(fields.get("defaults", {}), declared.keys() | fields["outputs"].keys(), config, signals)
    builder.check_target("start", fields["start"])
    nodes = {node: builder.build(node, body) for node, body in declared.items()}
    outputs = {output: _output(output, body, nodes) for output, body in fields["outputs"].items()}
    _check_graph(fields["start"], nodes)
    return Flow(name, fields.get("description", ""), fields["start"], nodes, outputs, heuristics)


def _output(name: str, fields: OutputFields, nodes: Mapping[str, Node]) -> Output:
    data = fields.get("data")
    for reference in references_in(data):
        if target := answer_reference(reference):
            node, question = target
            if node not in nodes or (question is not None and question not in nodes[node].questions):
                raise Invalid(f"{name}: referencia desconocida {quoted(reference)}")
    return Output(name, fields["outcome"], data, template_of(data))


def _check_graph(start: str, nodes: Mapping[str, Node]) -> None:
    """Refuses a cycle or an unreachable node. As in the daemon, a batch's `route` and `else` are not followed."""
    finished: set[str] = set()
    trail = {start: iter(nodes[start].out.values())} if start in nodes else {}
    while trail:
        current = next(reversed(trail))
        target = next(trail[current], None)
        if target is None:
            finished.add(trail.popitem()[0])
        elif target in trail:
            raise Invalid(f"ciclo en el nodo {target}")
        elif target in nodes and target not in finished:
            trail[target] = iter(nodes[target].out.values())
    for node in nodes:
        if node not in finished:
            raise Invalid(f"el nodo {node} no es alcanzable desde start")


class NodeBuilder:
    def __init__(self, defaults: Defaults, targets: Collection[str], config: Config, signals: Signals) -> None:
        self._defaults = defaults
        self._targets = targets
        self._config = config
        self._signals = signals
        self._question_bytes = 0

    def build(self, name: str, fields: NodeFields, wired: bool = True) -> Node:
        """Checks and builds a node or, if it is not `wired`, a question of a batch."""
        if fields["type"] == "rule":
            return self._rule(name, fields)
        if "when" in fields:
            raise Invalid(f"{name}: when solo vale para rule")
        if fields["type"] == "batch":
            return self._batch(name, fields)
        node, ports = self._question(name, fields, wired)
        if wired:
            self._check_ports(name, node, ports, optional=(ERROR, LOW_CONFIDENCE))
        return node

    def _rule(self, name: str, fields: NodeFields) -> Node:
        if "when" not in fields:
            raise Invalid(f"{name}: rule necesita when")
        node = Node("rule", fields.get("out", {}), when=self._condition(name, fields["when"]))
        if any(key in fields for key in ("criteria", "threshold", "backend", "model")):
            raise Invalid(f"{name}: rule solo admite when y out")
        self._check_ports(name, node, _BOOLEAN_PORTS, optional=(ERROR,))
        return node

    def _question(self, name: str, fields: NodeFields, wired: bool) -> tuple[Node, Collection[str]]:
        """Builds a noul, choice or score, and gives it with the ports that its answers can take."""
        node = self._question_node(name, fields)
        if node.type == "choice":
            return node, _options(name, node)
        ranges = _score_ranges(name, node, wired) if node.type == "score" else _noul_ranges(name, node, fields)
        return node._replace(ranges=ranges), {each.port for each in ranges} or _BOOLEAN_PORTS

    def _question_node(self, name: str, fields: NodeFields) -> Node:
        backend, model = self._backend_and_model(name, fields)
        # Aliases, defaults and signals let a short file stand for a huge flow.
        self._question_bytes += len(model) + len(to_json(fields))
        if self._question_bytes > MAX_QUESTION_BYTES:
            raise Invalid(LimitExceeded(f"a flow's questions may come to {MAX_QUESTION_BYTES // 2**20} MiB"))
        if "threshold" in fields and fields["type"] != "noul":
            raise Invalid(f"{name}: threshold solo vale para noul")
        threshold = fields.get("threshold", 0.5)
        min_confidence = fields.get("min_confidence", self._defaults.get("min_confidence", 0.5))
        for key, value in (("threshold", threshold), ("min_confidence", min_confidence)):
            if not 0 <= value <= 1:
                raise Invalid(f"{name}: {key} debe estar en [0, 1]")
        return Node(
            fields["type"],
            fields.get("out", {}),
            backend,
            model,
            instructions=fields.get("instructions", ""),
            criteria=fields.get("criteria"),
            threshold=threshold,
            min_confidence=min_confidence,
        )

    def _batch(self, name: str, fields: NodeFields) -> Node:
        out, otherwise = fields.get("out", {}), fields.get("else")
        if "threshold" in fields or "min_confidence" in fields or LOW_CONFIDENCE in out:
            raise Invalid(f"{name}: batch no admite threshold, min_confidence ni low-confidence")
        if not fields.get("questions"):
            raise Invalid(f"{name}: batch necesita al menos una pregunta")
        questions = {key: self._batch_question(name, key, question) for key, question in fields["questions"].items()}
        if not fields.get("route"):
            raise Invalid(f"{name}: batch necesita al menos una regla route")
        route = []
        for entry in fields["route"]:
            route.append((self._condition(f"{name}.route", entry["when"]), entry["to"]))
            self.check_target(f"{name}.route", entry["to"])
        self._check_batch_exits(name, out, otherwise)
        return Node(
            "batch",
            out,
            *self._backend_and_model(name, fields),
            instructions=fields.get("instructions", ""),
            min_confidence=0.5,
            questions=questions,
            route=tuple(route),
            else_branch=otherwise,
        )

    def _check_batch_exits(self, name: str, out: Mapping[str, str], otherwise: str | None) -> None:
        if otherwise is not None:
            self.check_target(f"{name}.else", otherwise)
        elif ERROR not in out:
            raise Invalid(f'{name} no cablea el puerto "else"')
        for port in out:
            if port != ERROR:
                raise _unknown_port(name, port)
        if ERROR in out:
            self.check_target(f"{name}.error", out[ERROR])

    def _batch_question(self, batch: str, key: str, fields: NodeFields) -> Node:
        name = f"{batch}.{key}"
        if not IDENTIFIER.fullmatch(key):
            raise Invalid(f"{name}: el nombre de la pregunta {IDENTIFIER_RULE}")
        if fields["type"] in ("batch", "rule"):
            raise Invalid(f"{name}: una pregunta no puede ser de tipo batch ni rule")
        if fields.get("out"):
            raise Invalid(f"{name}: una pregunta no cablea puertos: el destino lo pone route")
        return self.build(name, fields, wired=False)

    def _condition(self, name: str, source: str) -> Condition:
        expression = parse_expression(source, f"{name}: expresión CEL inválida: ")
        return Condition(expression, self._signals.named_in(name, source))

    def _backend_and_model(self, name: str, fields: NodeFields) -> tuple[str, str]:
        backend = fields.get("backend", self._defaults.get("backend", self._config.default_backend))
        model = fields.get("model", self._defaults.get("model"))
        if backend in self._config.routes:
            return backend, model or ""
        if backend not in self._config.backends:
            raise Invalid(f"{name}: backend desconocido {quoted(backend)}")
        if model is None:
            raise Invalid(f"{name}: sin modelo (decláralo en el nodo o en defaults)")
        return backend, model

    def _check_ports(self, name: str, node: Node, answers: Collection[str], optional: Collection[str]) -> None:
        for port, target in node.out.items():
            if port not in answers and port not in optional:
                raise _unknown_port(name, port)
            self.check_target(f"{name}.{port}", target)
        for port in answers:
            if port not in node.out:
                raise Invalid(f"{name} no cablea el puerto {quoted(port)}")

    def check_target(self, source: str, target: str) -> None:
        if target not in self._targets:
            raise Invalid(f"{source} apunta a {quoted(target)}, que no existe")


def _unknown_port(name: str, port: str) -> Invalid:
    return Invalid(f"{name} cablea un puerto desconocido: {quoted(port)}")


def _options(name: str, choice: Node) -> Collection[str]:
    options = choice.criteria
    if isinstance(options, dict) and (ERROR in options or LOW_CONFIDENCE in options):
        raise Invalid(f"{name}: las opciones no pueden llamarse error ni low-confidence")
    if not isinstance(options, dict) or not 2 <= len(options) <= 255:
        raise Invalid(f"{name}: choice necesita entre 2 y 255 opciones")
    return options


def _score_ranges(name: str, score: Node, wired: bool) -> tuple[Range, ...]:
    if not isinstance(score.criteria, list) or not 2 <= len(score.criteria) <= 26:
        raise Invalid(f"{name}: score necesita entre 2 y 26 niveles")
    top = len(score.criteria) - 1
    one_for_each_level = [f"{level}..{level + 1}" for level in range(top)]
    return _ranges(name, score.out if wired else one_for_each_level, top)


def _noul_ranges(name: str, noul: Node, fields: NodeFields) -> tuple[Range, ...]:
    """Gives no range for a noul whose ports are `true` and `false`."""
    if isinstance(noul.criteria, list) or not set(noul.criteria or ()).issubset(_BOOLEAN_PORTS):
        raise Invalid(f'{name}: noul solo admite criteria con claves "true" y "false"')
    if not any(".." in port for port in noul.out):
        return ()
    if "threshold" in fields:
        raise Invalid(f"{name}: un noul con rangos no admite threshold")
    return _ranges(name, noul.out, top=1)


def _ranges(name: str, ports: Iterable[str], top: int) -> tuple[Range, ...]:
    ranges = []
    for port in ports:
        if port in (ERROR, LOW_CONFIDENCE):
            continue
        low, _, high = map(trimmed, port.partition(".."))
        if not (_FLOAT.fullmatch(low) and _FLOAT.fullmatch(high)):
            raise _unknown_port(name, port)
        if float(low) >= float(high):
            raise Invalid(f"{name}: rangos inválidos: {port}: el inicio debe ser menor que el final")
        ranges.append(Range(float(low), float(high), port))
    ranges.sort(key=lambda entry: entry.start)
    if not ranges or ranges[0].start != 0 or ranges[-1].end != top:
        raise Invalid(f"{name}: rangos inválidos: deben cubrir 0..{top}")
    for (_, end, port), (start, _, following) in pairwise(ranges):
        if end != start:
            raise Invalid(f"{name}: rangos inválidos: hueco o solape entre {port} y {following}")
    return tuple(ranges)
