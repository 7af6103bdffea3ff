"""Sets schemathesis up to send only through the gate, and adjusts its cases: real ids, and values as on the wire."""

import gc
import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from unittest import mock
from urllib import parse

import schemathesis
from schemathesis import Case
from schemathesis.engine import context, from_schema
from schemathesis.engine.core import EventStream
from schemathesis.hooks import GLOBAL_HOOK_DISPATCHER

from mockserver.conformance.gate import Gate
from mockserver.conformance.wire import GATE_URL, as_text
from mockserver.documents.schema import Schema
from mockserver.openapi.contract import FORM, Contract, Operation, is_json

_SCENARIOS_PER_EXAMPLE = 5
_OBJECTS_PER_COLLECTION = 50_000  # at Python's default, looking for garbage takes a tenth of a run

# schemathesis builds URLs with urljoin, which joins only under a scheme that it knows.
for _schemes in (parse.uses_relative, parse.uses_netloc):
    _schemes.append(parse.urlsplit(GATE_URL).scheme)


@contextmanager
def engine_events(
    gate: Gate,
    authorizations: Mapping[str, str | None],
    hooks: Mapping[str, Callable[..., object]],
    *,
    seed: int,
    examples: int,
) -> Iterator[EventStream]:
    """Generates requests for the operations in `authorizations`, which gives each label's header."""
    config = _config(gate.target.dialect.contract, authorizations, seed, examples)
    schema = schemathesis.openapi.from_dict(_document(gate.target.dialect.contract), config=config)
    for name, hook in hooks.items():
        GLOBAL_HOOK_DISPATCHER.register_hook_with_name(hook, name)
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        # There is no setting for the engine's sessions, nor for those of the check that leaves the key out.
        with (
            mock.patch.object(context, "make_session", lambda *_, **__: gate.session()),
            mock.patch("schemathesis.transport.requests.SameHostRedirectsSession", gate.session),
        ):
            stream = from_schema(schema).execute()
            try:
                yield stream
            finally:  # after an interrupt its threads must end before cleaning up begins
                stream.stop()
                deque(stream, maxlen=0)
    finally:
        gc.set_threshold(*thresholds)
        for hook in hooks.values():
            GLOBAL_HOOK_DISPATCHER.unregister(hook)


def _config(
    contract: Contract, authorizations: Mapping[str, str | None], seed: int, examples: int
) -> schemathesis.Config:
    return schemathesis.Config.from_dict(
        {
            "seed": seed,
            "base-url": GATE_URL,
            "continue-on-failure": True,
            "suppress-health-check": ["all"],
            "cache": {"enabled": False},
            "auth": {"auto-signup": False},
            "checks": {"enabled": True},
            "generation": {
                "mode": "all",
                "max-examples": examples,
                "no-shrink": True,
                "database": "none",
                # It would report a key as left out while sending ours. The check ignored_auth leaves it out.
                "with-security-parameters": False,
            },
            "phases": {
                # It would learn bounds from refusals, and stop sending what the contract allows.
                "fuzzing": {"error-feedback": {"enabled": False}},
                "stateful": {
                    "enabled": len(authorizations) > 1,
                    "generation": {"max-examples": examples * _SCENARIOS_PER_EXAMPLE},
                },
            },
            # Text is masked before it is cut, so that no half of a key is left.
            "output": {"truncation": {"enabled": False}},
            "operations": [
                {
                    "include-name": each.label,
                    "enabled": each.label in authorizations,
                    "headers": {"Authorization": header} if (header := authorizations.get(each.label)) else {},
                }
                for each in contract.operations.values()
            ],
        }
    )


def _document(contract: Contract) -> dict[str, object]:
    """Copies the contract's document, and gives its files a name that an upload accepts."""
    document: dict[str, Any] = json.loads(json.dumps(contract.document), object_hook=_without_tuples)
    for operation in contract.operations.values():
        if operation.media == FORM and operation.body:
            form = document["paths"][operation.path][operation.method.lower()]["requestBody"]["content"][FORM]
            for name, schema in operation.body.properties.items():
                if schema.get("format") == "binary":
                    disposition = {"schema": {"type": "string"}, "example": 'filename="conform.txt"'}
                    form.setdefault("encoding", {})[name] = {"headers": {"Content-Disposition": disposition}}
    return document


def _without_tuples(node: dict[str, object]) -> dict[str, object]:
    """Leaves out `prefixItems`, which schemathesis rewrites for an older draft and then cannot read."""
    return {key: value for key, value in node.items() if key != "prefixItems"}


def is_valid(case: Case[Any]) -> bool:
    return case.meta is not None and case.meta.generation.mode.is_positive


def put_in(case: Case[Any], operation: Operation, real: Mapping[str, object]) -> None:
    """Puts real values in place of a case's valid ones, so that an invalid case stays invalid."""
    parameters = operation.spec.get("parameters", ())
    for place, schemas in (
        ("path_parameters", operation.path_schemas),
        ("query", operation.query.properties),
        ("headers", {each["name"]: each["schema"] for each in parameters if each["in"] == "header"}),
        ("body", operation.body.properties if operation.body else {}),
    ):
        given = getattr(case, place)
        if isinstance(given, Mapping) and (changes := _replacements(given, schemas, real)):
            setattr(case, place, {**given, **changes})


def _replacements(
    given: Mapping[str, object], schemas: Mapping[str, Any], real: Mapping[str, object]
) -> dict[str, object]:
    changes: dict[str, object] = {}
    for name, value in real.items():
        if name not in given or name not in schemas:
            continue
        if isinstance(value, dict) and isinstance(generated := given[name], dict):
            changes[name] = generated | _replacements(generated, schemas[name].get("properties", {}), value)
        elif _fits(given[name], schemas[name]):
            changes[name] = value
    return changes


def write_integers_plainly(case: Case[Any]) -> None:
    """Writes 3.0 as 3. JSON Schema takes both for an integer, and the decoders of real services do not."""
    if is_valid(case) and repr(plain := _plain(case.body)) != repr(case.body):
        case.body = plain


def drop_unsendable_parts(case: Case[Any]) -> None:
    """Drops the parts of a form whose names a header cannot carry, since one would break the whole form."""
    if is_valid(case) and case.media_type == FORM and isinstance(case.body, dict):
        sendable = {name: value for name, value in case.body.items() if name.isprintable() and "\\" not in name}
        if len(sendable) < len(case.body):
            case.body = sendable


def is_valid_as_form(case: Case[Any], operation: Operation) -> bool:
    """Whether a case is valid once it is a form, in which a number in place of a string is text too."""
    if case.media_type != FORM or not isinstance(case.body, dict) or case.query:
        return False
    parts = {name: value if isinstance(value, list) else [value] for name, value in case.body.items()}
    texts = {name: [as_text(each) for each in values] for name, values in parts.items() if values}
    form = Schema(operation.spec["requestBody"]["content"].get(FORM, {}).get("schema", {"not": {}}))
    return not form.problems({name: each[0] if len(each) == 1 else each for name, each in texts.items()})


def is_misjudged(case: Case[Any], operation: Operation) -> bool:
    """Whether a vendor's schema judges a body otherwise than the merged view that the case came from."""
    body = operation.body_for(case.media_type or "") if is_json(case.media_type) else None
    if body is None or body.enforced is body.definition or case.meta is None or not isinstance(case.body, (dict, list)):
        return False
    if is_valid(case):
        return bool(body.problems(case.body))
    spoilt = [place.value for place, part in case.meta.components.items() if not part.mode.is_positive]
    return spoilt == ["body"] and not body.problems(case.body)


def _fits(value: object, schema: dict[str, Any]) -> bool:
    return isinstance(value, (str, int, list)) and not Schema(schema).problems(value)


def _plain(value: object) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**64 else value
