"""Request bodies that the daemon reads as typed records. Unknown keys are ignored."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, NotRequired, TypedDict

from mockserver.errors import did_you_mean
from mockserver.services.jevalan.handlers.replies import refusal
from mockserver.services.jevalan.values import Json, NotJson, is_number, is_unsigned, parse_json, wrong_type
from mockserver.wire.reply import Refusal


class DraftBody(TypedDict):
    flow: str
    yaml: str
    input: Json
    transport: str
    cassette: NotRequired[dict[str, Json] | None]


class BodyField(NamedTuple):
    expected: str
    fits: Callable[[Json], bool]
    required: bool = True
    fields: Mapping[str, "BodyField"] = MappingProxyType({})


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


def read_body(body: bytes, shape: BodyField | None = None) -> Any:
    """Parses a body and checks it against its shape, or raises `Refusal`. The caller names the type of that shape."""
    try:
        value: Any = parse_json(body)
        if shape:
            _check_types(value, shape, "")
            _check_required(value, shape, body)
    except NotJson as cause:
        raise _unreadable(shape, str(cause)) from None
    return value


def _check_required(value: dict[str, Json], shape: BodyField, body: bytes) -> None:
    for name, field in shape.fields.items():
        if field.required and name not in value:
            lines = body.rstrip().split(b"\n")
            cause = f"missing field `{name}` at line {len(lines)} column {len(lines[-1])}"
            raise _unreadable(shape, cause, misspelling(name, value.keys() - shape.fields))


def _unreadable(shape: BodyField | None, cause: str, hint: str = "") -> Refusal:
    if shape is HUB_REQUEST:
        return refusal(400, "invalid_envelope", f"envoltura inválida: {cause}", hint)
    return refusal(400, "invalid_json", f"JSON inválido: {cause}", hint)


def misspelling(wanted: str, spare_keys: set[str]) -> str:
    """Gives the tail of a reason, if one of the keys that were sent looks like the one that is missing."""
    for key in sorted(spare_keys)[:20]:
        if "did you mean" in did_you_mean(key, [wanted]):
            return f'; is "{key[:80]}" meant to be "{wanted}"?'
    return ""


def _check_types(value: Json, shape: BodyField, where: str) -> None:
    if not shape.fits(value):
        complaint = wrong_type(value, shape.expected)
        if shape.expected == "u64" and type(value) is int:
            complaint = complaint.replace("invalid type", "invalid value")
        raise NotJson(complaint + where)
    if shape.fields and type(value) is dict:
        for name, item in value.items():
            if name in shape.fields:
                _check_types(item, shape.fields[name], f" in field `{name}`")
