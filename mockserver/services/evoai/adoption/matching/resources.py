"""Works out what kind of object each of a vendor's paths is about."""

import re
from collections import defaultdict
from typing import NamedTuple
from unicodedata import normalize

from mockserver.documents.schema import type_of
from mockserver.openapi.contract import Operation
from mockserver.openapi.schemas import Node
from mockserver.services.evoai.adoption.matching import ours, synonyms
from mockserver.services.evoai.adoption.matching.fields import FieldMatcher
from mockserver.services.evoai.adoption.matching.leaves import leaves
from mockserver.services.evoai.adoption.matching.words import NOUNS, Vocabulary, noun_of, split, word_set

Steps = tuple[str, ...]  # a path's segments below the base path, with `{}` for each parameter

VERBS = {word: verb for verb, words in synonyms.VERBS.items() for word in words.split()}
# The kinds whose id may come right before each kind in a path. The last is its usual place.
_PARENTS = {
    "Agent": (),
    "Conversation": ("Agent",),
    "Message": ("Agent", "Conversation"),
    "Feedback": ("Agent", "Conversation", "Message"),
    "File": ("Agent",),
    "KnowledgeBase": (),
    "Document": ("KnowledgeBase",),
    "Chunk": ("KnowledgeBase", "Document"),
    "Tag": ("KnowledgeBase",),
}
_COMMON_FIELDS = ("id", "name", "description", "created_at", "updated_at", "user", "enabled", "agent_id")
_NAMED, _HINTED, _ENOUGH = 4.0, 2.0, 2.5
_ROUNDS = 3  # one for each level of nesting that a flat path may repeat


class Resource(NamedTuple):
    kind: str
    score: float
    is_named: bool  # by a noun that we know; otherwise it was recognised by its fields, place and summaries


def steps_of(endpoint: Operation, base_path: str) -> Steps:
    path = endpoint.path.removeprefix(base_path) if endpoint.path.startswith(f"{base_path}/") else endpoint.path
    return tuple("{}" if step.startswith("{") else step for step in path.replace("}:", "}/").split("/") if step)


def listed(reply: Node | None, vocabulary: Vocabulary) -> Node | None:
    """The schema of a list's items, if the reply is a list."""
    if reply is None or type_of(reply) == "array":
        return reply and reply.get("items", {})
    fields = [leaf for leaf in leaves(reply, "Page", vocabulary) if "." not in leaf.key]
    lists = [leaf.schema["items"] for leaf in fields if type_of(leaf.schema.get("items", {})) == "object"]
    names = [vocabulary.words(leaf.key) for leaf in fields if type_of(leaf.schema) == "string"]
    is_one_object = any(
        vocabulary.phrases("", own).get(name) for name in names for own in ("id", "name", "answer", "opening_statement")
    )
    return lists[0] if lists and not is_one_object else None


class Resources:
    """The kind of each path's prefix that ends in a noun."""

    def __init__(self, endpoints: list[Operation], base_path: str) -> None:
        self._plain = Vocabulary()
        self._endpoints: defaultdict[Steps, list[Operation]] = defaultdict(list)
        self._below: defaultdict[Steps, set[Steps]] = defaultdict(set)  # of a collection: what follows its id
        self._id_words: defaultdict[Steps, set[str]] = defaultdict(set)  # and what that id is called
        self._field_scores: dict[tuple[Steps, str], float] = {}
        for endpoint in endpoints:
            steps = steps_of(endpoint, base_path)[:20]
            places = [index for index, step in enumerate(steps) if step == "{}"]
            for index, name in zip(reversed(places), reversed(endpoint.path_schemas), strict=False):
                self._below[steps[:index]].add(steps[index + 1 :])
                self._id_words[steps[:index]] |= self._plain.words(name)
            self._endpoints[steps[:-1] if steps[-1:] == ("{}",) else steps].append(endpoint)
        prefixes = {steps[:end] for steps in self._endpoints for end in range(1, len(steps) + 1)}
        nouns = sorted((steps for steps in prefixes if steps[-1] != "{}"), key=lambda steps: (len(steps), steps))
        self._collections = {steps for steps in nouns if steps in self._below or self._list_of(steps)}
        self._named = {
            kind for steps in self._collections for kind in ours.ACTIONS if self._name_score(steps, kind) >= _NAMED
        }
        self.by_steps: dict[Steps, Resource] = {}
        for _ in range(_ROUNDS):
            # A noun that was recognised in its place means the same in a flat path.
            self._learnt = {steps[-1]: each.kind for steps, each in self.by_steps.items() if "{}" in steps}
            self._knowledge = self.vocabulary(as_agent=False)
            self.by_steps = {}
            for steps in nouns:
                if resource := self._recognise(steps):
                    self.by_steps[steps] = resource

    def vocabulary(self, *, as_agent: bool) -> Vocabulary:
        """With the nouns of this contract's paths, on one side of the API."""
        return Vocabulary(
            {
                noun.replace("pages", "page"): noun_of(resource.kind)  # `split` keeps that plural, for paging
                for steps, resource in self.by_steps.items()
                if steps in self._collections and (resource.kind in ours.AGENT_KINDS) == as_agent
                for noun in split(steps[-1])[-1:]
                if resource.kind != "Agent"
            }
        )

    def _recognise(self, steps: Steps) -> Resource | None:
        last_id = max((index for index, step in enumerate(steps) if step == "{}"), default=0)
        parent = self.by_steps.get(steps[:last_id]) if last_id else None
        before = self.by_steps.get(steps[:-1]) or (parent if last_id == len(steps) - 2 else None)
        is_verb = all(word in VERBS for word in split(steps[-1]))
        if is_verb and steps not in self._below and before and before.kind not in ("Agent", "KnowledgeBase"):
            return None
        parent = parent or self._parent_in_requests(steps)
        # What comes before may only be a heading, as in /knowledge/files.
        heading = before.kind if before and steps[:-1] not in self._collections else None
        found = []
        for kind, parents in _PARENTS.items():
            if (parent and parent.kind not in parents) or (heading == "KnowledgeBase" and kind in ours.AGENT_KINDS):
                continue
            name = self._name_score(steps, kind)
            if name < _NAMED and (name or not is_verb):
                name = self._guess(steps, kind, name + 0.5 * bool(name and heading == kind), parent)
            if name:
                found.append(Resource(kind, name + self._field_score(steps, kind), name >= _NAMED))
        best = max(found, key=lambda resource: resource.score, default=None)
        return best if best and best.score >= _ENOUGH else None

    def _parent_in_requests(self, steps: Steps) -> Resource | None:
        """A flat list names its parent in the query."""
        listing = self._list_of(steps)
        names = (
            [self._knowledge.words(each["name"]) for each in listing.parameters if each["required"]] if listing else []
        )
        kinds = [kind for kind in ("Document", "KnowledgeBase") if {noun_of(kind), "id"} in names]
        return Resource(kinds[0], _NAMED, True) if kinds else None

    def _name_score(self, steps: Steps, kind: str) -> float:
        words = split(steps[-1])
        nouns = [word for word in words if word not in VERBS] or list(words)
        if not nouns:
            return 0
        if nouns[-1] == "chat":  # a place to send messages, unless it holds conversations
            is_plural = steps[-1].lower().endswith("s")
            return _NAMED * (kind == ("Message" if self._only_stops(steps) and not is_plural else "Conversation"))
        if NOUNS.get(nouns[-1]) == noun_of(kind):
            return _NAMED
        if nouns[-1] in word_set(synonyms.PATH_NOUNS[kind]):
            return _HINTED + 1.5 * any(NOUNS.get(word) == noun_of(kind) for word in nouns) + 0.3 * (kind == "Agent")
        return 0

    def _only_stops(self, steps: Steps) -> bool:
        """Nothing else is done with one of these by its id."""
        below = self._below.get(steps, ())
        return all(any(VERBS.get(word) == "stop" for step in rest for word in split(step)) for rest in below)

    def _guess(self, steps: Steps, kind: str, hint: float, parent: Resource | None) -> float:
        """The score of a noun that does not say it outright."""
        if "{}" not in steps and self._learnt.get(steps[-1]) == kind:
            return _NAMED - 0.1
        says_another = any(word in NOUNS for word in split(steps[-1]))
        can_be = steps in self._collections or kind in ("Feedback", "File", "Agent")
        if not hint and (kind in self._named or says_another or not can_be):
            return 0
        subjects = list(filter(None, map(_subject, self._endpoints.get(steps, ()))))
        said = 2.2 * (2 * subjects.count(kind) - len(subjects)) / len(subjects) if subjects else 0
        is_placed = parent is not None and _PARENTS[kind][-1] == parent.kind and kind != "Tag"
        is_vacant = bool(hint) and kind not in self._named and steps in self._below and kind != "Agent"
        is_stopped = bool(hint) and kind == "Message" and steps in self._below and self._only_stops(steps)
        is_in_id = noun_of(kind) in self._id_words.get(steps, ())
        score = hint + said + 1.5 * is_placed + 0.4 * is_vacant + is_stopped + 2 * is_in_id
        return min(max(score + self._layout_score(steps, kind), 0.1), _NAMED - 0.1)

    def _layout_score(self, steps: Steps, kind: str) -> float:
        """Conversations and their messages are the platform's only lists with a cursor, and bases its deepest tree."""
        children = {(*steps, "{}", rest[0]) for rest in self._below.get(steps, ()) if rest} & self._collections
        listing = self._list_of(steps)
        names = [self._plain.words(each["name"]) for each in listing.parameters] if listing else []
        has_cursor = any(name in self._plain.phrases("", "cursor") for name in names)
        if kind in ("Conversation", "Message"):
            return has_cursor * (1 + (bool(children) == (kind == "Conversation")))
        if kind == "KnowledgeBase":
            holds_documents = any(self._name_score(child, "Document") for child in children)
            has_three_levels = any(
                other[-1] == child[-1] and any(self._below[other]) for child in children for other in self._below
            )
            return 0 if has_cursor else 1.5 * holds_documents + 2 * has_three_levels
        return 0.7 * (kind == "Document" and any(self._below.get(steps, ())))

    def _list_of(self, steps: Steps) -> Operation | None:
        reads = (each for each in self._endpoints.get(steps, ()) if each.method == "GET")
        return next((each for each in reads if listed(each.reply, self._plain) is not None), None)

    def _field_score(self, steps: Steps, kind: str) -> float:
        """Up to 3, mostly for fields that only this kind has."""
        if (steps, kind) not in self._field_scores:
            matched: set[str | None] = set()
            for endpoint in self._endpoints.get(steps, [])[:10]:
                for schema in (listed(endpoint.reply, self._plain) or endpoint.reply, endpoint.body_definition):
                    theirs = leaves(schema or {}, kind, self._plain)
                    links = FieldMatcher(kind, self._plain, is_request=False).match(theirs, ours.fields_of(kind), {})
                    matched |= {link.field for link in links.values() if not link.doubt}
                    if any(leaf.schema.get("format") == "binary" for leaf in theirs) and kind in ("File", "Document"):
                        matched.add("file")
            self._field_scores[steps, kind] = min(sum(0.15 if each in _COMMON_FIELDS else 0.6 for each in matched), 3)
        return self._field_scores[steps, kind]


def _subject(endpoint: Operation) -> str | None:
    """The first kind that its summary names: in "documents of a knowledge base", the document."""
    prose = f"{endpoint.spec['summary']} {endpoint.spec['tags'] or ''} {endpoint.id}"[:500]
    found = {kind: re.search(stem, normalize("NFC", prose).lower()) for kind, stem in synonyms.PROSE.items()}
    return min(((match.start(), kind) for kind, match in found.items() if match), default=(0, None))[1]
