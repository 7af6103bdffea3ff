"""Whether a file is EvoAI's at all. In one that is about other things, even our own nouns may mean something else."""

from pathlib import Path

from mockserver.errors import MockServerError
from mockserver.openapi.contract import PATH_PARAMETER
from mockserver.services.evoai.adoption.matching.operations import Binding
from mockserver.services.evoai.adoption.matching.words import NOUNS, split

_MOST_READ_WITHOUT_A_SIGN = 200  # operations
_NEW_DOCUMENT = {"createTextDocument", "createFileDocument"}


def require_likely_paths(contract: Path, posts: list[str], operations: int) -> None:
    """Refuses a large file by the paths of its POSTs, which spares reading all its schemas."""
    nouns = [{NOUNS.get(word) for word in _words(path)} for path in posts]
    has_sign = any(each >= {"base", "document"} or each >= {"conversation", "message"} for each in nouns)
    if operations > _MOST_READ_WITHOUT_A_SIGN and not has_sign and not any(map(_names_a_chat, posts)):
        raise _unlike(contract, f"none of its {operations} operations posts to a chat or to a knowledge base")


def require_likeness(contract: Path, bindings: list[Binding]) -> None:
    """Refuses a file that has nothing to serve or to confirm. In one that is only a little alike, serves no guess."""
    certain = [each.target.operation.id for each in bindings if each.target]
    posts = [each.endpoint.path for each in bindings if each.endpoint.method == "POST"]
    names_a_chat = any(map(_names_a_chat, posts))
    has_knowledge = "createKnowledgeBase" in certain and not _NEW_DOCUMENT.isdisjoint(certain)
    has_core = has_knowledge or "sendMessage" in certain
    # Without that core, operations that only might be ours prove nothing.
    alike = [each for each in bindings if (each.reading if has_core else each.target)]
    if (has_core or names_a_chat) and 10 * len(alike) >= len(bindings):
        return
    if not names_a_chat and not any(each.is_confirmed for each in bindings):
        cause = next((f"; {each.remark}" for each in bindings if each.endpoint.problem), "")
        count = f"{len(alike)} of its {len(bindings)} operations look like ours"
        raise _unlike(contract, f"{count}; it needs a tenth, with a chat or with knowledge bases and documents{cause}")
    for binding in bindings:
        if binding.target and not binding.is_confirmed:
            binding.remark = "too little of the file looks like EvoAI's API"


def _words(path: str) -> list[str]:
    return [word for step in PATH_PARAMETER.sub("", path).split("/") for word in split(step)]


def _names_a_chat(path: str) -> bool:
    return "chat" in _words(path)


def _unlike(contract: Path, reason: str) -> MockServerError:
    advice = "if it is the right file, bind one of its operations in a bindings file"
    return MockServerError(f"{contract}: does not look like EvoAI's API: {reason}; {advice}")
