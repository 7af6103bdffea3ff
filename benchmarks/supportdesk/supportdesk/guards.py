"""Questions for Jevalan. The two guards fail closed: only an explicit yes counts as consent."""

import logging

from asgiref.sync import async_to_sync

from supportdesk.clients.errors import UpstreamError
from supportdesk.clients.jevalan import JevalanClient
from supportdesk.clients.transport import require

log = logging.getLogger(__name__)

DEFAULT_TEAM = "support"


def tool_is_safe(command: str) -> bool:
    try:
        decision = async_to_sync(JevalanClient().ask_hub)("command.risk", {"command": command})
    except UpstreamError as error:
        log.warning("could not assess a command, so it is refused: %s", error)
        return False
    log.info("the verdict on a command is %s", decision.get("verdict"))
    return decision.get("verdict") == "allow"


def may_publish(text: str) -> bool:
    try:
        decision = async_to_sync(JevalanClient().decide)("post-moderation", {"text": text})
    except UpstreamError as error:
        log.warning("could not moderate a comment, so it is held: %s", error)
        return False
    return decision["outcome"] == "publish"


def pick_team(reference: str, priority: str, topic: str) -> str:
    state = {"id": reference, "priority": priority, "topic": topic}
    try:
        decision = async_to_sync(JevalanClient().decide)("ticket-triage", state)
        return require(decision.get("data"), team=str)["team"]
    except UpstreamError:
        # Triage only saves a step: the first line passes on whatever is not theirs.
        return "oncall" if priority == "high" else DEFAULT_TEAM
