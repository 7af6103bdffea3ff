"""An object in the query that travels as one parameter for each of its fields."""

from mockserver.openapi.merging import Merged, merge
from mockserver.openapi.reading.declarations import Parameter, Style
from mockserver.openapi.rules import SchemaRule, Side


def spread(whole: Parameter) -> list[Parameter]:
    """A plain object in the query is a parameter for each of its fields, where they travel so."""
    is_deep = whole.style.name == "deepObject"
    if whole.place != "query" or whole.rule.is_leaf or not (is_deep or whole.style == Style()):
        return [whole]
    merged = merge((whole.rule,), Side.REQUEST)
    required = merged.own.get("required", ())
    if not _is_plain_object(merged) or (required and not whole.required):
        return [whole]
    fields = []
    for name, rules in merged.properties.items():
        rule = rules[0] if len(rules) == 1 else SchemaRule(all_of=list(rules))
        is_nested = is_deep and not all(each.is_leaf for each in rules)
        style = whole.style if is_nested else Style()
        name_sent = f"{whole.name}[{name}]" if is_deep else name
        fields.append(Parameter(name_sent, "query", name in required, rule, style, {}))
    return fields


def _is_plain_object(merged: Merged) -> bool:
    """Whether its named fields are all that there is to say about it."""
    has_other_fields = merged.pattern_properties or (merged.others and not merged.is_closed)
    has_more = has_other_fields or merged.forks or merged.conditional
    return merged.own.get("type") == "object" and bool(merged.properties) and not has_more
