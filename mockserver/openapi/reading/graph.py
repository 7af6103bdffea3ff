"""Reads a contract's schemas into rules, each of them once, and knows which rules lead to a broken one."""

from collections import defaultdict
from itertools import islice
from typing import Any

from mockserver.errors import MockServerError
from mockserver.openapi.reading.discriminators import Discriminators, Dispatch, is_null, name_in
from mockserver.openapi.reading.keywords import SINGLES, own_keywords, portable, unread_keywords
from mockserver.openapi.reading.source import ContractFile, TooLarge, expect
from mockserver.openapi.rules import ANYTHING, NOTHING, SchemaRule, parts_of
from mockserver.openapi.schemas import ALTERNATIVES, Node

MAX_SCHEMAS = 100_000
MAX_EXPANDED_SCHEMAS = 2_000_000  # of one schema that is not recursive
MAX_PARTS = 5000  # of the schemas that describe one value
MAX_COMPOSITION_DEPTH = 40

# Before OpenAPI 3.1 the keys beside a reference mean nothing. These are kept, because their authors mean them.
_ALWAYS_BESIDE = ("description", "default", "example", "readOnly", "writeOnly", "nullable", "x-nullable")


class RuleGraph:
    def __init__(self, source: ContractFile) -> None:
        self._source = source
        self._discriminators = Discriminators(source)
        # By a schema's identity, and by whether it serves as a base, which chooses no subtype. The schema is held too.
        self._rules: dict[tuple[int, bool], tuple[SchemaRule, Node]] = {}
        self._unread: list[tuple[SchemaRule, Node, bool]] = []
        self._names = {id(schema): name for name, schema in source.named_schemas.items()}
        self.problems: dict[SchemaRule, str] = {}

    def rule(self, raw: Any, *, as_base: bool = False) -> SchemaRule:
        """The rule of a schema. It is empty until `finish`."""
        if raw is None or isinstance(raw, bool):
            return NOTHING if raw is False else ANYTHING
        raw = self._without_bare_references(raw)
        if isinstance(raw, bool) or not raw:
            return NOTHING if raw is False else ANYTHING
        if (known := self._rules.get((id(raw), as_base))) is None:
            if len(self._rules) >= MAX_SCHEMAS:
                raise TooLarge(f"{self._source.document.name}: its operations use more than {MAX_SCHEMAS} schemas")
            known = self._rules[id(raw), as_base] = SchemaRule(origin=self._names.get(id(raw), "")), raw
            self._unread.append((known[0], raw, as_base))
        return known[0]

    def finish(self) -> None:
        """Reads every schema that was asked for, and all that they lead to."""
        while self._unread:
            rule, raw, as_base = self._unread.pop()
            try:
                self._fill(rule, raw, as_base)
            except TooLarge:
                raise
            except MockServerError as error:
                self.problems[rule], rule.unread = str(error), raw
        users: defaultdict[SchemaRule, list[SchemaRule]] = defaultdict(list)
        children: dict[SchemaRule, list[SchemaRule]] = {}
        queue = [rule for rule, _ in self._rules.values()]
        for rule in queue:
            if rule not in children:
                children[rule] = [] if rule.is_leaf else rule.children()
                queue += children[rule]
                for child in children[rule]:
                    users[child].append(rule)
        self._check_expansion(children, users)
        self._check_composition()
        broken = list(self.problems)
        for rule in broken:
            for user in users[rule]:
                if user not in self.problems:
                    self.problems[user] = self.problems[rule]
                    broken.append(user)

    def _without_bare_references(self, raw: Any) -> Any:
        for _ in range(MAX_COMPOSITION_DEPTH):
            if isinstance(raw, bool) or len(expect(raw, dict, "a schema")) != 1 or "$ref" not in raw:
                return raw
            raw = self._target(raw)
        raise MockServerError("a reference leads only to references")

    def _target(self, raw: Node) -> Any:
        target = self._source.find(expect(raw["$ref"], str, '"$ref"'), raw)
        self._names.setdefault(id(target), name_in(raw))
        return target

    def _fill(self, rule: SchemaRule, raw: Node, as_base: bool) -> None:
        written = raw
        if "$ref" in raw:
            rule.all_of.append(self.rule(self._target(raw), as_base=as_base))
            if not self._source.reads_beside_references:
                raw = {key: raw[key] for key in _ALWAYS_BESIDE if key in raw}
        rule.own, rule.unread = own_keywords(raw), unread_keywords(raw)
        rule.nullable = raw.get("nullable") is True or raw.get("x-nullable") is True
        self._fill_contents(rule, raw)
        for member in expect(raw.get("allOf") or [], list, '"allOf"'):
            target = self._source.resolved(member, "a schema") if isinstance(member, dict) else {}
            rule.all_of.append(self.rule(member, as_base=self._discriminators.is_base_of(target, written)))
        if not as_base and ("oneOf" in raw or "anyOf" in raw or "discriminator" in raw):
            self._fill_alternatives(rule, raw)
        if rule.origin and not rule.is_leaf:
            _pass_origin_on(rule)

    def _fill_contents(self, rule: SchemaRule, raw: Node) -> None:
        if "properties" in raw:
            fields = expect(raw["properties"] or {}, dict, '"properties"')
            rule.properties = {name: self.rule(each) for name, each in fields.items()}
            marked = [name for name, each in fields.items() if isinstance(each, dict) and each.get("required") is True]
            rule.own["required"] = [*dict.fromkeys([*rule.own.get("required", ()), *marked])]
        if isinstance(raw.get("items"), list):  # a tuple, as older drafts write it
            raw = raw | {"prefixItems": raw["items"], "items": raw.get("additionalItems")}
        for key, value in raw.items():
            if value is None:
                continue
            if key in SINGLES:
                rule.singles[key] = self.rule(value)
            elif key == "prefixItems":
                rule.prefix_items = [self.rule(each) for each in expect(value, list, '"prefixItems"')]
            elif key == "patternProperties":
                patterns = expect(value, dict, '"patternProperties"').items()
                rule.pattern_properties = {portable(pattern): self.rule(each) for pattern, each in patterns}
            elif key in ("dependentSchemas", "dependencies"):
                entries = expect(value, dict, f'"{key}"').items()
                rule.dependent_schemas |= {name: self.rule(each) for name, each in entries if type(each) is not list}

    def _fill_alternatives(self, rule: SchemaRule, raw: Node) -> None:
        dispatch = self._discriminators.dispatch(raw)
        for key in ALTERNATIVES:
            written = expect(raw.get(key) or [], list, f'"{key}"')
            branches = [each for each in written if not is_null(each)] or written
            rule.nullable |= len(branches) < len(written)
            if len(branches) == 1 and not dispatch:
                rule.all_of.append(self.rule(branches[0]))
            elif branches and not dispatch:
                rule.alternatives[key] = [self.rule(each) for each in branches]
        if dispatch:
            rule.alternatives["anyOf"] = self._subtypes(dispatch, raw)

    def _subtypes(self, dispatch: Dispatch, base: Node) -> list[SchemaRule]:
        """Each subtype, held to its own values of the discriminator's field."""
        branches = []
        for schema, values in dispatch.subtypes:
            # A subtype that has subtypes of its own by the same field is named beside them.
            is_base = schema is base or (isinstance(schema, dict) and _has_only_heirs_by(schema, dispatch.field))
            pinned = {dispatch.field: SchemaRule({"enum": values}) if values else ANYTHING}
            subtype = self.rule(schema, as_base=is_base)
            branches.append(SchemaRule({"required": [dispatch.field]}, properties=pinned, all_of=[subtype]))
        return branches

    def _check_expansion(
        self, children: dict[SchemaRule, list[SchemaRule]], users: dict[SchemaRule, list[SchemaRule]]
    ) -> None:
        """References that multiply would make validation take for ever. A rule is sized once all its children are."""
        waiting = {rule: len(each) for rule, each in children.items()}
        sizes: dict[SchemaRule, int] = {}
        ready = [rule for rule, count in waiting.items() if not count]
        for rule in ready:
            sizes[rule] = 1 + sum(map(sizes.__getitem__, children[rule]))
            if sizes[rule] > MAX_EXPANDED_SCHEMAS:
                name = self._source.document.name
                raise TooLarge(f"{name}: the references of one schema expand past {MAX_EXPANDED_SCHEMAS} schemas")
            for user in users.get(rule, ()):
                waiting[user] -= 1
                if not waiting[user]:
                    ready.append(user)

    def _check_composition(self) -> None:
        for rule, _ in self._rules.values():
            if rule.all_of or rule.alternatives or rule.dependent_schemas or "if" in rule.singles:
                parts = list(islice(parts_of(rule), MAX_PARTS + 1))
                if len(parts) > MAX_PARTS or len(parts[-1].above) > MAX_COMPOSITION_DEPTH:
                    limit = f"{MAX_PARTS} schemas, or {MAX_COMPOSITION_DEPTH} levels of them"
                    raise TooLarge(f"{self._source.document.name}: one value is composed of more than {limit}")


def _pass_origin_on(rule: SchemaRule) -> None:
    steps = {inner: f".{name}" for name, inner in rule.properties.items()}
    for key, step in (("items", "[]"), ("additionalProperties", ".*")):
        if key in rule.singles:
            steps[rule.singles[key]] = step
    for inner in rule.children():
        if not inner.origin and inner not in (ANYTHING, NOTHING):
            inner.origin = rule.origin + steps.get(inner, "")


def _has_only_heirs_by(schema: Node, field: str) -> bool:
    written = schema.get("discriminator")
    name = written.get("propertyName") if isinstance(written, dict) else written
    return name == field and not schema.keys() & set(ALTERNATIVES)
