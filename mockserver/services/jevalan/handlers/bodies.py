"""Request bodies that the daemon reads as typed records. Unknown keys are ignored."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from mockserver.errors import did_you_mean
from mockserver.services.jevalan.handlers.replies import refusal
from mockserver.services.jevalan.values import NotJson, is_number, is_unsigned, parse_json, wrong_type


class BodyField(NamedTuple):
    expected: str
    fits: Callable[[Any], bool]
    required: bool = True
    fields: Mapping[str, "BodyField"] | None = None


def _record(name: str, required: bool = True, **fields: BodyField) -> BodyField:
    return BodyField(f"struct {name}", lambda value: type(value) is dict, required, fields)


_TEXT = BodyField("a string", lambda value: type(value) is str)
_ANY = BodyField("", lambda value: True)

VALIDATE = _record("Validate", flow=_TEXT, yaml=_TEXT)
DRAFT = _record(
    "Draft",
    flow=_TEXT,
    yaml=_TEXT,
    input=_ANY,
    transport=_TEXT,
    cassette=BodyField("a map", lambda value: value is None or type(value) is dict, required=False),
)
HUB_REQUEST = _record(
    "HubRequest",
    protocol_version=_TEXT,
    request_id=_TEXT,
    capability=_TEXT,
    capability_version=_TEXT,
    input=_ANY,
    constraints=_record(
        "Constraints",
        required=False,
        deadline_ms=BodyField("u64", lambda value: value is None or is_unsigned(value), required=False),
        max_cost_usd=BodyField("f64", lambda value: value is None or is_number(value), required=False),
    ),
)


def read_body(body: bytes, shape: BodyField = _ANY) -> Any:
    """Raises `Refusal`."""
    error, prefix = ("invalid_json", "JSON inválido")
    if shape is HUB_REQUEST:
        error, prefix = "invalid_envelope", "envoltura inválida"
    try:
        value = parse_json(body)
        _check_types(value, shape, "")
    except NotJson as cause:
        raise refusal(400, error, f"{prefix}: {cause}") from None
    for name, field in (shape.fields or {}).items():
        if field.required and name not in value:
            lines = body.rstrip().split(b"\n")
            message = f"{prefix}: missing field `{name}` at line {len(lines)} column {len(lines[-1])}"
            raise refusal(400, error, message, misspelling(name, value.keys() - (shape.fields or ())))
    return value


def misspelling(wanted: str, spare_keys: set[str]) -> str:
    """The tail of a reason, when one of the keys that were sent looks like the one that is missing."""
    for key in sorted(spare_keys)[:20]:
        if "did you mean" in did_you_mean(key, [wanted]):
            return f'; is "{key[:80]}" meant to be "{wanted}"?'
    return ""


def _check_types(value: Any, shape: BodyField, where: str) -> None:
    if not shape.fits(value):
        complaint = wrong_type(value, shape.expected)
        if shape.expected == "u64" and type(value) is int:
            complaint = complaint.replace("invalid type", "invalid value")
        raise NotJson(complaint + where)
    if shape.fields:
        for name, item in value.items():
            if name in shape.fields:
                _check_types(item, shape.fields[name], f" in field `{name}`")
