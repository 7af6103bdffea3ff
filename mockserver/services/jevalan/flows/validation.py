"""From a flow's text to a `Flow`, or to the first error that the daemon would report."""

import re
from collections.abc import Mapping
from typing import cast

from mockserver.services.jevalan.configuration.config import Config
from mockserver.services.jevalan.dialect import read_yaml
from mockserver.services.jevalan.errors import Invalid
from mockserver.services.jevalan.flows.model import Flow, Node, Output
from mockserver.services.jevalan.flows.nodes import NodeBuilder
from mockserver.services.jevalan.flows.references import answer_reference, references_in, template_of
from mockserver.services.jevalan.flows.signals import Signals
from mockserver.services.jevalan.flows.syntax import FlowFields, OutputFields, read_flow
from mockserver.services.jevalan.values import quoted

_FLOW_NAME = re.compile(r"[a-z0-9][a-z0-9-]*")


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
    return Flow(name, fields.get("description", ""), fields["start"], nodes, outputs, heuristics, _input_fields(nodes))


def _input_fields(nodes: Mapping[str, Node]) -> set[str] | None:
    """Gives the fields of the input that any expression reads, or None if one uses the input as a whole."""
    conditions = [node.when for node in nodes.values() if node.when]
    conditions += [condition for node in nodes.values() for condition, _ in node.route]
    fields: set[str] = set()
    expressions = {condition.expression for condition in conditions}
    expressions.update(heuristic for condition in conditions for heuristic in condition.heuristics.values())
    for expression in expressions:
        if (read := expression.input_fields) is None:
            return None
        fields |= read
    return fields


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
