"""Jevalan, from Python."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from mockserver.client.connection import CheckFailed, record, without_none
from mockserver.client.service import ServiceHandle
from mockserver.services.jevalan.flows.decision import Decision, DecisionStep

__tracebackhide__ = True

Source = str | Path | Mapping[str, object]


class Jevalan(ServiceHandle):
    """The fake Jevalan daemon of one sandbox.

    A `target` is a backend, or the id of an `http` or `exec` provider. A `source` is YAML text, a Path or a dict.
    What a test arranges must then happen, unless it is `optional`.
    """

    name = "jevalan"

    @property
    def token(self) -> str | None:
        return self._credential("token")

    def require_token(self, token: str | None) -> None:
        self._arrange("PUT", "token", body={"token": token})

    def answer(
        self,
        question: str,
        answer: float | str,
        *,
        confidence: float | None = None,
        state_contains: str | None = None,
        instructions_contain: str | None = None,
        backend: str | None = None,
        times: int | None = None,
        optional: bool = False,
    ) -> None:
        """Scripts what simulated backends say: a noul's probability of yes, a choice's label, or a score."""
        conditions = without_none(
            confidence=confidence,
            state_contains=state_contains,
            instructions_contain=instructions_contain,
            backend=backend,
            times=times,
            optional=optional or None,
        )
        self._note_armed(optional)
        self._arrange("POST", "answers", body={"question": question, "answer": answer} | conditions)

    def reply(
        self,
        target: str,
        body: object = ...,
        *,
        text: str | None = None,
        status: int | None = None,
        cut: bool | None = None,
        exit_code: int | None = None,
        stderr: str | None = None,
        contains: str | None = None,
        times: int | None = None,
        optional: bool = False,
    ) -> None:
        """Scripts a target's whole reply, however wrong: `body` is sent as JSON, or `text` as it is."""
        rule = without_none(
            target=target,
            text=text,
            status=status,
            cut=cut,
            exit_code=exit_code,
            stderr=stderr,
            contains=contains,
            times=times,
            optional=optional or None,
        )
        if body is not ...:
            rule["body"] = body
        self._note_armed(optional)
        self._arrange("POST", "replies", body=rule)

    def take_down(self, target: str, *, optional: bool = False) -> None:
        self._note_armed(optional)
        self._arrange("PATCH", "targets", target, body={"down": True, "optional": optional})

    def bring_up(self, target: str) -> None:
        self._arrange("PATCH", "targets", target, body={"down": False})

    def set_latency(self, target: str, milliseconds: int, *, optional: bool = False) -> None:
        """Sets how long a target takes. That is compared with timeouts and deadlines, but nothing waits for it."""
        self._note_armed(optional)
        self._arrange("PATCH", "targets", target, body={"latency_ms": milliseconds, "optional": optional})

    def decisions(self, flow: str | None = None, *, partial: bool = False) -> list[Decision]:
        """Gives each run of a flow, oldest first. It fails if the journal has lost some, unless `partial`."""
        kept = self._api("GET", f"/jevalan/decisions?{urlencode(without_none(flow=flow))}")
        if kept["dropped"] and not partial:
            raise CheckFailed([f"the journal has lost the first {kept['dropped']} decisions; pass partial=True"])
        return [_decision(item) for item in kept["items"]]

    def received(self, target: str, *, partial: bool = False) -> list[bytes]:
        """Gives the bodies that a target got, oldest first. It fails if some are no longer kept, unless `partial`."""
        kept = self._arrange("GET", "targets", target, "received")
        if kept["dropped"] and not partial:
            raise CheckFailed([f"the first {kept['dropped']} requests to {target} are gone; pass partial=True"])
        return [base64.b64decode(body) for body in kept["bodies"]]

    def add_flow(self, name: str, source: Source, *, allow_invalid: bool = False) -> None:
        """Adds or replaces a flow. An invalid one raises or, with `allow_invalid`, is listed as by the daemon."""
        self._save("flows", name, source, allow_invalid)

    def add_signal(self, name: str, source: Source, *, allow_invalid: bool = False) -> None:
        self._save("signals", name, source, allow_invalid)

    def add_capability(
        self, name: str, source: Source, *, schemas: Mapping[str, Source] | None = None, allow_invalid: bool = False
    ) -> None:
        """Adds or replaces a capability. `schemas` are the files that it names with `$file`, by path."""
        texts = {path: _text(schema) for path, schema in (schemas or {}).items()}
        self._save("capabilities", name, source, allow_invalid, schemas=texts)

    def remove_flow(self, name: str) -> None:
        self._arrange("DELETE", "files", "flows", name)

    def remove_signal(self, name: str) -> None:
        self._arrange("DELETE", "files", "signals", name)

    def remove_capability(self, name: str) -> None:
        self._arrange("DELETE", "files", "capabilities", name)

    def _save(self, kind: str, name: str, source: Source, allow_invalid: bool, **more: object) -> None:
        self._arrange("PUT", "files", kind, name, body={"text": _text(source), "allow_invalid": allow_invalid} | more)

    def _arrange(self, method: str, *segments: str, body: object = None) -> Any:
        return self._api(method, "/".join(["/jevalan", *(quote(segment, safe="") for segment in segments)]), body)


def _decision(fields: Mapping[str, Any]) -> Decision:
    return record(Decision, {**fields, "path": [record(DecisionStep, step) for step in fields["path"]]})


def _text(source: Source) -> str:
    if isinstance(source, Path):
        return source.read_text(encoding="utf-8")
    # JSON is YAML, except for the surrogate pairs that ASCII escapes would need.
    return source if isinstance(source, str) else json.dumps(source, ensure_ascii=False, indent=1)
