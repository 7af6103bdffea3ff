"""Signals: heuristics that a flow reads as `signals.<name>`, and learned questions that a batch includes."""

import re
from collections.abc import Mapping

from mockserver.services.jevalan.dialect import read_yaml
from mockserver.services.jevalan.errors import Invalid
from mockserver.services.jevalan.expressions.compiled import Expression, parse_expression
from mockserver.services.jevalan.flows.syntax import NodeFields, read_node
from mockserver.services.jevalan.values import quoted, trimmed

IDENTIFIER = re.compile(r"[a-z_][a-z0-9_]*")
IDENTIFIER_RULE = f"debe ser un identificador CEL: {IDENTIFIER.pattern}"
# A text search, as in the daemon: a match inside a string literal counts.
_MENTION = re.compile(r"(?<![A-Za-z0-9_.])signals\.([A-Za-z0-9_]+)")


class UnknownSignal(Invalid):
    def __init__(self, node: str, signal: str) -> None:
        super().__init__(f"{node}: señal desconocida {quoted(signal)}")
        self.signal = signal


def _has_keys_of_a_node(fields: NodeFields) -> bool:
    """Says whether a signal's file sets what only a flow may. An empty list or map counts as not set."""
    has_setting = any(key in fields for key in ("backend", "model", "min_confidence", "threshold", "else"))
    return has_setting or any(fields.get(key) for key in ("out", "questions", "route", "signals"))


class Signals:
    def __init__(self, files: Mapping[str, str | Invalid]) -> None:
        self.heuristics: dict[str, Expression] = {}
        self.learned: dict[str, NodeFields] = {}
        self.invalid: dict[str, str] = {}
        for name, text in files.items():
            try:
                self._add(name, text)
            except Invalid as reason:
                self.invalid[name] = f"señal {name}: {reason}"

    def _add(self, name: str, text: str | Invalid) -> None:
        if isinstance(text, Invalid):
            raise Invalid(text)
        if not IDENTIFIER.fullmatch(name):
            raise Invalid(f"el nombre {IDENTIFIER_RULE}")
        fields = read_yaml(text, read_node)
        if _has_keys_of_a_node(fields):
            raise Invalid("una señal solo admite type, instructions, criteria y when")
        if fields["type"] == "batch":
            raise Invalid("una señal no puede ser batch")
        if fields["type"] == "rule":
            if "when" not in fields:
                raise Invalid("una heurística necesita when")
            expression = parse_expression(fields["when"], "CEL inválida: ")
            if "answers" in expression.variables or "signals" in expression.variables:
                raise Invalid("una heurística solo puede leer input")
            self.heuristics[name] = expression
        elif "when" in fields:
            raise Invalid("when solo vale para una heurística (type: rule)")
        elif not trimmed(fields.get("instructions", "")):
            raise Invalid("una señal aprendida necesita instructions")
        else:
            self.learned[name] = fields

    def with_questions(self, node: str, fields: NodeFields) -> NodeFields:
        """Gives the node with the learned signals that it lists added to its questions."""
        if not fields.get("signals"):
            return fields
        if fields["type"] != "batch":
            raise Invalid(f"{node}: signals solo vale para batch")
        questions = dict(fields.get("questions", {}))
        for name in fields["signals"]:
            if name in self.heuristics:
                raise Invalid(f"{node}.{name}: una heurística no se pregunta: léela como signals.<nombre> en una CEL")
            if name not in self.learned:
                raise UnknownSignal(node, name)
            if name in questions:
                raise Invalid(f"{node}.{name}: la señal choca con una pregunta del mismo nombre")
            questions[name] = self.learned[name]
        return fields | {"questions": {name: questions[name] for name in sorted(questions)}}

    def named_in(self, node: str, source: str) -> dict[str, Expression]:
        """Gives the heuristics that an expression names."""
        names = sorted(set(_MENTION.findall(source)))
        for name in names:
            if name in self.learned:
                raise Invalid(f"{node}: signals.{name} es aprendida: inclúyela en un batch con signals: [{name}]")
            if name not in self.heuristics:
                raise UnknownSignal(node, name)
        return {name: self.heuristics[name] for name in names}
