"""The bundled fake as a target, arranged so that every rule can be provoked."""

from typing import Any

from mockserver.conformance import target
from mockserver.conformance.dialect import Dialect, bundled_dialect
from mockserver.conformance.target import Target

_BUNDLED_KEYS = {
    target.AGENT_KEY: "evo_agent_test",
    target.KB_KEY: "evo_kb_test",
    target.UNPREFIXED_AGENT_KEY: "legacy-agent-test",
    target.UNPREFIXED_KB_KEY: "legacy-kb-test",
    target.DISABLED_AGENT_KEY: "evo_agent_disabled",
    target.THROTTLED_AGENT_KEY: "evo_agent_rate_limited",
    target.THROTTLED_KB_KEY: "evo_kb_rate_limited",
    target.NO_CREDITS_AGENT_KEY: "evo_agent_no_credits",
    target.DOCUMENTS_FULL_KB_KEY: "evo_kb_documents_full",
    target.STORAGE_FULL_KB_KEY: "evo_kb_storage_full",
}
_TOKEN = "conform-token"
_BACKEND_TO_TAKE_DOWN = "typesafe"


def fake_evoai(handle: Any, dialect: Dialect) -> Target:
    """`handle` is a sandbox's `evoai`, with the bundled fixtures."""
    busy = handle.add_workspace("busy", plan={"concurrent_chats": 0})
    keys = _BUNDLED_KEYS | {target.BUSY_AGENT_KEY: handle.add_agent("Busy", workspace=busy.id).key}
    return Target("evoai", handle.url.removesuffix(dialect.base_path), dialect, keys, disposable=True)


def fake_jevalan(handle: Any) -> Target:
    handle.require_token(_TOKEN)
    handle.take_down(_BACKEND_TO_TAKE_DOWN)
    keys, dialect = {target.TOKEN: _TOKEN}, bundled_dialect("jevalan")
    return Target("jevalan", handle.url, dialect, keys, unreachable_backend=_BACKEND_TO_TAKE_DOWN, disposable=True)
