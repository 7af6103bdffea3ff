"""Notes how a recorded test had set the daemon and its backends up."""

from collections.abc import Mapping
from typing import TypedDict

from mockserver.control.recording import FixturesDocument, Notes, RecordingHooks
from mockserver.documents.schema import Schema
from mockserver.runtime.exchange import Exchange
from mockserver.services.jevalan.catalog import FILE_KINDS
from mockserver.services.jevalan.config import TOKEN_VARIABLE
from mockserver.services.jevalan.state import Daemon

NOT_BEHAVIOUR = ("version", "token", "resume", "daemon", *FILE_KINDS)


class DaemonSetting(TypedDict, total=False):
    """Parts of a fixtures document. The project's flows are left out, so a replay can try their next version."""

    behaviour: dict[str, object]  # what the backends and providers do, such as `answers`
    changed: list[str]  # the keys of the document in which the test differs from the project
    daemon: object  # the configuration, if it is the test's own
    added: dict[str, dict[str, str]]  # the test's own files, by kind and name
    replaced: dict[str, dict[str, str | None]]  # the project's files that it changed or, with None, removed


_BY_KIND = {"type": "object", "additionalProperties": {"type": "object"}}
SETTING_SCHEMA = Schema(
    {
        "properties": {
            "behaviour": {"type": "object"},
            "changed": {"type": "array", "items": {"type": "string"}},
            "added": _BY_KIND,
            "replaced": _BY_KIND,
        }
    }
)


class JevalanHooks(RecordingHooks[Daemon]):
    _last: DaemonSetting | None = None

    def roles(self) -> Mapping[str, str]:
        return dict.fromkeys(self.state.tokens, TOKEN_VARIABLE)

    def before(self, exchange: Exchange) -> Notes:
        setting = _setting(self.export(), self.export_project())
        is_new, self._last = setting != self._last, setting
        return Notes(setting=setting if is_new else None)

    def after(self, exchange: Exchange) -> None:
        """An answer that the request has used up is used up in a replay too, so that is no new setting."""
        if not exchange.websocket:
            self._last = _setting(self.export(), self.export_project())


def _setting(now: FixturesDocument, project: FixturesDocument) -> DaemonSetting:
    keys = (now.keys() | project.keys()) - {"token", "resume"}
    changed = sorted(key for key in keys if now.get(key) != project.get(key))
    setting = DaemonSetting(behaviour={key: now[key] for key in now if key not in NOT_BEHAVIOUR}, changed=changed)
    if "daemon" in changed:
        setting["daemon"] = now.get("daemon", {})
    for kind in FILE_KINDS:
        if kind not in changed:
            continue
        own, shared = now.get(kind, {}), project.get(kind, {})
        setting.setdefault("added", {})[kind] = {name: text for name, text in own.items() if name not in shared}
        setting.setdefault("replaced", {})[kind] = {
            name: own.get(name) for name, text in shared.items() if own.get(name) != text
        }
    return setting


HOOKS = JevalanHooks
