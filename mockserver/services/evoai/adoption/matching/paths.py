"""Works out what a vendor's path says: the kind of object that it is about, and what is done to it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from mockserver.openapi.contract import Action, Operation
from mockserver.services.evoai.adoption.matching import ours, synonyms
from mockserver.services.evoai.adoption.matching.words import KINDS, NOUNS, VERBS, Vocabulary, noun_of, split

Steps = tuple[str, ...]  # a path's segments below the base path, with `{}` for each parameter

_SAYS_NOTHING = re.compile(r"\{\}|api|v\d+|public|open|openapi|rest|external|users?|me", re.IGNORECASE)
_MOST_STEPS = 20


class Resource(NamedTuple):
    kind: str
    doubt: str = ""
    is_hinted: bool = False  # its only doubt is its own word, which a field of the operation can still confirm


class Resources:
    """The kind of each path's prefix that ends in a noun."""

    def __init__(self, endpoints: list[Operation], base_path: str, confirmed: Mapping[Operation, str]) -> None:
        """`confirmed` has the kind of each endpoint that the bindings file binds, which is what its noun means."""
        self._base_path = base_path
        paths = {self.steps_of(endpoint)[:_MOST_STEPS] for endpoint in endpoints}
        prefixes = {steps[:end] for steps in paths for end in range(1, len(steps) + 1)}
        self._has_one_root = len({steps[:1] for steps in paths}) == 1
        self._with_ids = {steps[:-1] for steps in prefixes if steps[-1] == "{}"}
        self._nouns_after: defaultdict[Steps, set[str]] = defaultdict(set)  # other than mere headings
        for steps in filter(None, paths | self._with_ids):
            self._nouns_after[steps[:-1]].add(_noun(steps[-1]))
        told = ((self.steps_of(endpoint), kind) for endpoint, kind in confirmed.items())
        self._told = {steps[:-1] if steps[-1:] == ("{}",) else steps: kind for steps, kind in told}
        self.by_steps: dict[Steps, Resource] = {}
        for steps in sorted(prefixes, key=lambda steps: (len(steps), steps)):
            if steps[-1] != "{}" and (resource := self._recognise(steps)):
                self.by_steps[steps] = resource

    def steps_of(self, endpoint: Operation) -> Steps:
        path = f"{endpoint.path}/".removeprefix(f"{self._base_path}/")
        return tuple("{}" if step.startswith("{") else step for step in path.replace("}:", "}/").split("/") if step)

    def collections(self) -> list[tuple[str, str]]:
        """The kind and the step of each collection whose noun is certain."""
        certain = [(steps, each) for steps, each in self.by_steps.items() if not each.doubt or steps in self._told]
        return [(each.kind, steps[-1]) for steps, each in certain if steps[-1].endswith("s") and each.kind != "Agent"]

    def vocabulary(self, *, as_agent: bool) -> Vocabulary:
        """With the nouns of this contract's collections, on one side of the API."""
        steps = [(kind, step) for kind, step in self.collections() if (kind in ours.AGENT_KINDS) == as_agent]
        return Vocabulary({singular_of(step): noun_of(kind) for kind, step in steps})

    def _recognise(self, steps: Steps) -> Resource | None:
        """A path is as doubtful as any step on the way to its noun."""
        above = [self.by_steps[steps[:end]] for end in range(1, len(steps)) if steps[:end] in self.by_steps]
        before = above[-1].kind if above else None
        is_verb = all(word in VERBS for word in split(steps[-1])) and steps not in self._with_ids
        if is_verb and before not in (None, "Agent", "KnowledgeBase") and steps[-2] != "chat":
            return None
        kinds, placed = _kinds_after(before, has_id=steps[-2:-1] == ("{}",))
        found = self._by_noun(steps, kinds) or self._by_hint(steps, kinds, placed)
        if steps in self._told and steps[-1].endswith("s") and (found is None or found.doubt):
            found = Resource(self._told[steps], f'only the bindings of other routes say what "{steps[-1]}" means', True)
        doubt = next((each.doubt for each in above if each.doubt), "") or self._unknown_word(steps)
        return Resource(found.kind, doubt) if found and doubt else found

    def _by_noun(self, steps: Steps, kinds: list[str]) -> Resource | None:
        """A noun of ours names its kind. Of two for one kind in one place, only our own word is certain."""
        noun, here = _noun(steps[-1]), self._nouns_after[steps[:-1]]
        if noun == "chat" and not steps[-1].lower().endswith("s"):  # a place to send messages
            return Resource("Message") if "Message" in kinds else None
        kind = next((kind for kind in kinds if NOUNS.get(noun) == noun_of(kind)), None)
        if kind is None or kind == "Message":
            return Resource(kind) if kind else None
        if (rivals := _synonyms_in(here, noun)) and noun in here and noun != noun_of(kind):
            return Resource(kind, f'ambiguous: "{noun}" or "{min(rivals)}" could be {kind}')
        # In /chats/{id}/sessions, a chat is an assistant.
        if kind == "Conversation" and (held := _synonyms_in(self._nouns_after[*steps, "{}"], noun)):
            return Resource(kind, f'"{steps[-1]}" may not mean {kind}, as each has a "{min(held)}" of its own')
        return Resource(kind)

    def _by_hint(self, steps: Steps, kinds: list[str], placed: list[str]) -> Resource | None:
        """A word that only hints at a kind is certain in that kind's usual place, if nothing else there could be it."""
        noun, here = _noun(steps[-1]), self._nouns_after[steps[:-1]]
        kind = next((kind for kind in (*placed, *kinds) if noun in synonyms.PATH_NOUNS.get(kind, "").split()), None)
        if kind is None:
            return None
        hints = [] if kind in ("Message", "Agent") else synonyms.PATH_NOUNS[kind].split()  # these two have many routes
        rivals = [each for each in here - {noun, *VERBS} if NOUNS.get(each) == noun_of(kind) or each in hints]
        if kind in placed and not rivals:
            return Resource(kind)
        return Resource(kind, f'"{steps[-1]}" may or may not mean {kind}', is_hinted=True)

    def _unknown_word(self, steps: Steps) -> str:
        """The doubt that an unknown step before the noun raises, or an unknown word that narrows it."""
        before = [steps[:end] for end in range(1 + self._has_one_root, len(steps))]
        unknown = [each[-1] for each in before if each not in self.by_steps and not _SAYS_NOTHING.fullmatch(each[-1])]
        unknown += sorted(set(split(steps[-1])).difference(NOUNS, VERBS, ("user", _noun(steps[-1]))))
        return f'the word "{unknown[0]}" in the path is not known' if unknown else ""


def _kinds_after(before: str | None, *, has_id: bool) -> tuple[list[str], list[str]]:
    """The kinds that can follow a kind in a path, and those of them whose usual place that is."""
    if before and has_id:
        kinds = [kind for kind in KINDS if before in ours.PARENTS[kind]]
        return kinds, [kind for kind in kinds if ours.PARENTS[kind][-1] == before and kind != "Tag"]
    # What comes before is only a heading, as in /knowledge/files.
    kinds = [kind for kind in KINDS if before != "KnowledgeBase" or kind not in ours.AGENT_KINDS]
    return kinds, [kind for kind in kinds if kind == before]


def _synonyms_in(nouns: set[str], noun: str) -> set[str]:
    return {each for each in nouns - {noun, "chat"} if NOUNS.get(each) == NOUNS[noun]}


def _noun(step: str) -> str:
    """A step's last word that is no verb, or else its last that is a noun of ours."""
    words = list(split(step)) or [""]
    return ([word for word in words if word not in VERBS] or [word for word in words if word in NOUNS] or words)[-1]


class Signs(NamedTuple):
    method: str
    kind: str
    verbs: set[str]  # by the keys of `synonyms.VERBS`
    has_id: bool  # after its noun
    is_under_a_base: bool
    takes_a_file: bool
    replies_with: str  # "a list", "an object" or "nothing"


def action_of(signs: Signs) -> Action | None:
    method, verbs = signs.method, signs.verbs
    if method == "GET" or (method == "POST" and verbs & {"list", "get"}):
        return _reading(signs)
    if "stop" in verbs:
        return "stop"
    is_link = signs.kind == "Tag" and signs.is_under_a_base
    if method == "DELETE" or "delete" in verbs:
        is_unbinding = signs.kind == "Tag" and verbs and not signs.has_id
        return None if verbs - {"delete"} else "detach" if is_link or is_unbinding else "delete"
    if method not in ("POST", "PUT", "PATCH"):
        return None
    return "attach" if is_link or "attach" in verbs else _writing(signs)


def _reading(signs: Signs) -> Action | None:
    if signs.has_id or signs.kind == "Agent":
        is_plain = signs.verbs <= {"get"} and signs.replies_with != "a list"
        return "get" if is_plain or signs.verbs == {"status"} else None
    if signs.verbs - {"get", "list"}:
        return None
    return "get" if signs.replies_with == "an object" else "list"


def _writing(signs: Signs) -> Action | None:
    kind, verbs = signs.kind, signs.verbs
    is_change = verbs & {"update", "status"} or signs.method == "PATCH" or (signs.has_id and kind != "Message")
    if is_change and kind != "Feedback":
        is_other = signs.takes_a_file or verbs - {"update", "status", "source"} or verbs == {"source"}
        return None if is_other else "update"
    if kind in ("File", "Document"):
        return "upload" if signs.takes_a_file else "create"
    if "source" in verbs:
        return None
    return "send" if kind == "Message" else "set" if kind == "Feedback" else "create"


def singular_of(step: str) -> str:
    return _noun(step).replace("pages", "page")  # `split` keeps that plural, for paging
