"""EvoAI's profile for `mockserver conform`."""

from collections.abc import Collection, Mapping
from pathlib import Path

from mockserver.conformance.profile import Profile, Progress, ServiceFlag, rules_of
from mockserver.conformance.target import Dialect, Target
from mockserver.errors import MockServerError
from mockserver.services.evoai.conformance import rules
from mockserver.services.evoai.conformance.cleaner import EvoAICleaner
from mockserver.services.evoai.conformance.guard import EvoAIGuard
from mockserver.services.evoai.conformance.replay import EvoAIReplay
from mockserver.services.evoai.conformance.support import EvoAISeeds
from mockserver.services.evoai.definition import DEFINITION
from mockserver.services.evoai.handle import EvoAI

# By variable. All but the first two each show one behaviour, which an ordinary account cannot be made to show.
_BUNDLED_KEYS = {
    "EVOAI_AGENT_KEY": "evo_agent_test",
    "EVOAI_KB_KEY": "evo_kb_test",
    "EVOAI_UNPREFIXED_AGENT_KEY": "legacy-agent-test",
    "EVOAI_UNPREFIXED_KB_KEY": "legacy-kb-test",
    "EVOAI_DISABLED_AGENT_KEY": "evo_agent_disabled",
    "EVOAI_THROTTLED_AGENT_KEY": "evo_agent_rate_limited",
    "EVOAI_THROTTLED_KB_KEY": "evo_kb_rate_limited",
    "EVOAI_NO_CREDITS_AGENT_KEY": "evo_agent_no_credits",
    "EVOAI_DOCUMENTS_FULL_KB_KEY": "evo_kb_documents_full",
    "EVOAI_STORAGE_FULL_KB_KEY": "evo_kb_storage_full",
}


class EvoAIProfile(Profile):
    base_path = "/v1"
    guard = EvoAIGuard
    cleaner = EvoAICleaner
    seeds = EvoAISeeds
    replay = EvoAIReplay
    lists = ("listTags", "listKnowledgeBases", "listFeedback")
    key_of_scheme: Mapping[str, str] = {"agentKey": "EVOAI_AGENT_KEY", "knowledgeKey": "EVOAI_KB_KEY"}
    special_keys = (*_BUNDLED_KEYS, "EVOAI_BUSY_AGENT_KEY")
    permissions: Mapping[str, str] = {
        "writes": "create objects, change and delete only those, and clean up",
        "chat": "with --allow-writes, send messages, which cost credits, and files",
    }
    flags: Mapping[str, ServiceFlag] = {"user": ServiceFlag("demo", "ID", "whose conversations to read")}

    def dialect(self, files: Mapping[str, Path], progress: Progress) -> Dialect:
        if not files:
            return super().dialect(files, progress)
        if "contract" not in files:
            raise MockServerError("--evoai-bindings needs --evoai-contract")
        from mockserver.services.evoai.adoption.service import VendorEvoAI
        from mockserver.services.evoai.conformance.vendor_dialect import VendorDialect

        service = VendorEvoAI(files["contract"], files.get("bindings"))
        progress("\n".join(service.notices))
        return VendorDialect(service)

    def arrange(self, handle: EvoAI, dialect: Dialect) -> Target:
        busy = handle.add_workspace("busy", plan={"concurrent_chats": 0})
        keys = _BUNDLED_KEYS | {"EVOAI_BUSY_AGENT_KEY": handle.add_agent("Busy", workspace=busy.id).key}
        return self.target(handle.url, dialect, keys, disposable=True)

    def check_permissions(self, permissions: Collection[str]) -> None:
        if "chat" in permissions and "writes" not in permissions:
            raise MockServerError("--allow-chat creates conversations, so it needs --allow-writes too")

    def check_keys(self, keys: Collection[str]) -> None:
        if "EVOAI_AGENT_KEY" not in keys and "EVOAI_KB_KEY" not in keys:
            raise MockServerError("--evoai-url needs a key: set EVOAI_AGENT_KEY, EVOAI_KB_KEY or both")


PROFILE = EvoAIProfile(DEFINITION, rules_of(rules))
