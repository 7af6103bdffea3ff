"""Works out what an endpoint does to its kind of object, from its method and the verbs in its path."""

from typing import NamedTuple


class Signs(NamedTuple):
    method: str
    kind: str
    verbs: set[str]  # by the keys of `synonyms.VERBS`
    has_id: bool  # after its noun
    is_under_a_base: bool
    takes_a_file: bool
    replies_with: str  # "a list", "an object" or "nothing"


def action_of(signs: Signs) -> str:
    """A key of `ours.ACTIONS`, or nothing."""
    method, verbs = signs.method, signs.verbs
    if method == "GET" or (method == "POST" and verbs & {"list", "get"}):
        return _reading(signs)
    if "stop" in verbs:
        return "stop"
    is_link = signs.kind == "Tag" and signs.is_under_a_base
    if method == "DELETE" or "delete" in verbs:
        is_unbinding = signs.kind == "Tag" and verbs and not signs.has_id
        return "" if verbs - {"delete"} else "detach" if is_link or is_unbinding else "delete"
    if method not in ("POST", "PUT", "PATCH"):
        return ""
    return "attach" if is_link or "attach" in verbs else _writing(signs)


def _reading(signs: Signs) -> str:
    if signs.has_id or signs.kind == "Agent":
        is_plain = signs.verbs <= {"get"} and signs.replies_with != "a list"
        return "get" if is_plain or signs.verbs == {"status"} else ""
    if signs.verbs - {"get", "list"}:
        return ""
    return "get" if signs.replies_with == "an object" else "list"


def _writing(signs: Signs) -> str:
    kind, verbs = signs.kind, signs.verbs
    is_change = verbs & {"update", "status"} or signs.method == "PATCH" or (signs.has_id and kind != "Message")
    if is_change and kind != "Feedback":
        is_other = signs.takes_a_file or verbs - {"update", "status", "source"} or verbs == {"source"}
        return "" if is_other else "update"
    if kind in ("File", "Document"):
        return "upload" if signs.takes_a_file else "create"
    return "" if "source" in verbs else "create"
