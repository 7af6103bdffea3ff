"""Sets schemathesis up, so that it has all its checks and phases and sends only through the gate."""

import gc
import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from unittest import mock
from urllib import parse

import schemathesis
from schemathesis.engine import context, from_schema
from schemathesis.engine.core import EventStream
from schemathesis.hooks import GLOBAL_HOOK_DISPATCHER

from mockserver.conformance.gate import Gate
from mockserver.conformance.wire import GATE_URL
from mockserver.openapi.contract import FORM, Contract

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
