"""What EvoAI's rules expect of a reply."""

from collections.abc import Mapping
from typing import Any

from mockserver.conformance.client import Answer, Client, expect


def succeeded(answer: Answer, status: int = 200) -> Any:
    expect(answer.status == status, f"{status}")
    return answer.data


def refused(answer: Answer, status: int, code: str) -> dict[str, Any]:
    error = answer.data.get("error") if isinstance(answer.data, dict) else None
    expect(answer.status == status and isinstance(error, dict) and error.get("code") == code, f"{status} {code}")
    return dict(error or {})


def refused_for(client: Client, name: str, fields: Mapping[str, object], culprit: str, *, named: bool = True) -> None:
    """The call is invalid because of one field, which `details` names if the service knows it."""
    error = refused(client.call(name, fields), 400, "invalid_request")
    if named:
        wire_name = client.target.dialect.wire_name(client.operation(name), culprit)
        reason = error.get("details", {}).get(wire_name)
        expect(isinstance(reason, str) and reason, f'error.details to give a reason for "{wire_name}"')
