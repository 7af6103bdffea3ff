"""Works out which of a vendor's fields is which of ours."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from mockserver.documents.schema import type_of
from mockserver.services.evoai.adoption.matching import synonyms, values
from mockserver.services.evoai.adoption.matching.leaves import OUTSIDE, Leaf
from mockserver.services.evoai.adoption.matching.ours import Field
from mockserver.services.evoai.adoption.matching.words import GROUPINGS, WRAPPERS, Vocabulary, Words, noun_of

_SAME, _SYNONYM, _IN_GROUP, _BY_VALUES, _WEAK, _DESCRIBED = 1.0, 0.9, 0.8, 0.7, 0.6, 0.5
_MOST_SCORES_KEPT = 100_000
_PAGE_GROUPS = frozenset(("pagination", "paging", "page", "cursor", "link"))
# A chat's request and its reply may both call their text this.
_EITHER_WAY = ("text", "content", "message")
_SHOWN_ONCE = ("query", "answer", "items", "content", "name", "description", "event", "sources", "inputs")
_MAY_BE_NESTED = ("name", "description", "text", "content", "query", "answer", "inputs", "sources", "indexing_status")
_THINGS = frozenset((*map(noun_of, synonyms.NOUNS), "user", "owner", "author", "creator", "error", "model"))
_NEVER_GUESSED = frozenset(("url", "uri", "link", "type", "model", "language", "locale", "token", "email", "role"))


class Link(NamedTuple):
    field: str | None  # None where the vendor's field is left unbound on purpose
    values: Mapping[str, Any] = {}  # the vendor's value for each of ours, where they are chosen from a list
    doubt: str = ""


class FieldMatcher:
    """Matches the fields of one request, or of one object in a reply, whose subject is of `kind`."""

    def __init__(self, kind: str, vocabulary: Vocabulary, *, is_request: bool, taught: Mapping[str, Link] = {}) -> None:
        """`taught` has the names that requests about this kind are known to use."""
        self._kind = kind
        self._vocabulary = vocabulary
        self._is_request = is_request
        self._taught = taught

    def match(self, theirs: Iterable[Leaf], ours: Mapping[str, Field], given: Mapping[str, Link]) -> dict[str, Link]:
        """`given` is settled already. A field of ours that two of theirs fit equally well goes to neither."""
        theirs = list(theirs)
        links = {leaf.key: given[leaf.key] for leaf in theirs if leaf.key in given}
        scored = [
            (score + 0.02 * (leaf.required and self._is_request) - 0.01 * leaf.key.count("."), leaf, field)
            for leaf in theirs
            if leaf.key not in links
            for field in ours.values()
            if (score := self._score(leaf, field))
        ]
        scored.sort(key=lambda each: -each[0])
        taken = {link.field for link in links.values()}
        for score, leaf, field in scored:
            # A reply may show one thing twice, but only under names that leave no doubt.
            is_shareable = not self._is_request and score > _IN_GROUP and field.name not in _SHOWN_ONCE
            if leaf.key in links or (field.name in taken and not is_shareable):
                continue
            rivals = {each.key for same, each, other in scored if same == score and other is field} - links.keys()
            taken.add(field.name)
            if len(rivals) > 1 and not is_shareable:
                doubt = f"ambiguous: {' or '.join(sorted(rivals))} could be {field.name}"
                links |= dict.fromkeys(sorted(rivals), Link(None, doubt=doubt))
            else:
                doubt = self._taught.get(leaf.key, Link(None)).doubt if score > _WEAK + 0.05 else "the name says little"
                links[leaf.key] = link_to(field, leaf, doubt)
        for field in ours.values():
            if field.name not in taken and (last := self._last_candidate(theirs, field, links)):
                links[last.key] = link_to(field, last, "no other field could be it")
        return links

    def _last_candidate(self, theirs: list[Leaf], field: Field, links: Mapping[str, Link]) -> Leaf | None:
        is_essential = field.required or (field.name in ("name", "user") and self._is_request)
        if not is_essential and field.name not in ("items", "answer", "sources"):
            return None
        free = [
            leaf
            for leaf in theirs
            if leaf.key not in links
            and type_of(leaf.schema)
            and not leaf.key.startswith(OUTSIDE)
            and values.fits(field, leaf.schema)
            and (type_of(leaf.schema) == "array") == (type_of(field.schema) == "array")
            and (field.name != "sources" or self._cites(leaf))
            and ("enum" in leaf.schema) <= ("enum" in field.schema)
            and leaf.schema.get("format") == field.schema.get("format")
            and (field.name == "user" or "id" not in self._vocabulary.words(leaf.key) or field.name.endswith("_id"))
            and not self._vocabulary.words(leaf.key) & _NEVER_GUESSED
        ]
        required = [leaf for leaf in free if leaf.required]
        free = required if required or (self._is_request and field.name != "file") else free
        return free[0] if len(free) == 1 else None

    def _cites(self, leaf: Leaf) -> bool:
        names = leaf.schema.get("items", {}).get("properties", ())
        return not self._vocabulary.words(*names).isdisjoint(map(noun_of, ("Document", "Chunk")))

    def _score(self, leaf: Leaf, field: Field) -> float:
        if leaf.key.startswith(OUTSIDE) and not self._is_request and field.name != "id" and "_id" not in field.name:
            return 0
        if field.name == "inputs" and leaf.key.lower() == "input" and "properties" in leaf.schema:
            return 0  # the envelope of the message itself
        if leaf.schema.get("format") == "date-time" and not field.name.endswith("_at"):
            return 0
        score = self._name_score(leaf, field)
        if not score and "enum" in leaf.schema and "enum" in field.schema and "." not in leaf.key:
            exact = values.pair_values(field, leaf.schema, leaf.key, stand_ins=False)
            score = _BY_VALUES if len(exact) >= max(2, len(field.schema["enum"]) - 1) else 0
        if not score and (stem := synonyms.DESCRIPTIONS.get(field.name)) and "." not in leaf.key:
            score = _DESCRIBED if re.search(stem, leaf.schema.get("description", "").lower()) else 0
        if not score and "." in leaf.key and field.name in _MAY_BE_NESTED:
            score = _WEAK * self._is_grouped_namesake(leaf, field)
        if field.name in ("query", "answer") and type_of(leaf.schema) == "array":
            score = min(score, _WEAK)  # beside a text, such a list is the history
        return score if score and values.fits(field, leaf.schema, leaf.key) else 0

    def _is_grouped_namesake(self, leaf: Leaf, field: Field) -> bool:
        """Whether it has the field's name, inside an object that is no other thing of ours."""
        vocabulary = self._vocabulary
        others = vocabulary.words(leaf.key.rpartition(".")[0]) & _THINGS - {noun_of(self._kind)}
        is_named = vocabulary.phrases(self._kind, field.name).get(vocabulary.words(leaf.path[-1]), False)
        return is_named and (not others or field.name == "inputs")

    def _name_score(self, leaf: Leaf, field: Field) -> float:
        if leaf.key == field.name or self._taught.get(leaf.key, Link(None)).field == field.name:
            return _SAME
        scores, key = self._vocabulary.scores, (self._kind, self._is_request, leaf.key, leaf.path[-1], field.name)
        if key not in scores:
            if len(scores) >= _MOST_SCORES_KEPT:
                scores.clear()
            scores[key] = self._synonym_score(leaf, field)
        return scores[key]

    def _synonym_score(self, leaf: Leaf, field: Field) -> float:
        vocabulary, (group, _, last) = self._vocabulary, field.name.rpartition(".")
        kind = "Query" if field.name == "limit" and self._is_request else self._kind
        phrases = vocabulary.phrases(kind, field.name)
        if field.name == "answer" and self._kind == "Message":
            phrases = phrases | {vocabulary.words(name): False for name in _EITHER_WAY}
        score = 0.0
        for words, cost in self._readings(leaf):
            if words in phrases:
                score = max(score, (_SYNONYM if phrases[words] else _WEAK) - cost)
            if group and (around := words & frozenset().union(*vocabulary.phrases("", group))):
                inner = phrases | vocabulary.phrases(group.capitalize(), last)
                rests = [words - around, *(words - {word} for word in around)]
                score = max([score, *(_SYNONYM if inner[rest] else _WEAK for rest in rests if rest in inner)])
        if group and not score and "." in leaf.key and len(words := vocabulary.words(leaf.path[-1])) > 1:
            return _IN_GROUP if words in phrases else 0
        return score

    def _readings(self, leaf: Leaf) -> Iterator[tuple[Words, float]]:
        """The sets of words that a field's name may come down to, and what each reading takes off the score."""
        own = noun_of(self._kind)
        inner = self._vocabulary.words(leaf.path[-1].strip("{}"))
        outer = self._vocabulary.words(leaf.key.rpartition(".")[0]) - GROUPINGS - WRAPPERS
        yield inner | outer, 0
        if own in inner:
            yield inner - {own} | outer, 0.03
        elif self._is_request and not outer:
            yield inner | {own}, 0.03  # a bare `id` is the subject's
        if self._is_request and "filter" in inner and len(inner) > 1:
            yield inner - {"filter"} | outer, 0.03
        if outer and (self._kind == "Page" or self._is_request) and outer <= _PAGE_GROUPS | {"filter", "info"}:
            yield inner, 0.03
        if self._kind == "Page" and not outer:
            yield inner - frozenset(map(noun_of, synonyms.NOUNS)) or frozenset(["item"]), 0.03


def link_to(field: Field, leaf: Leaf, doubt: str = "") -> Link:
    pairs = values.pair_values(field, leaf.schema, leaf.key)
    lacking = [own for own in map(values.spelt, values.choices(field.schema)) if own not in pairs]
    spare = [each for each in values.choices(leaf.schema) if each not in pairs.values()]
    if not pairs or not lacking or not spare or field.name == "event":
        return Link(field.name, pairs, doubt)
    if len(lacking) == len(spare) == 1:
        return Link(field.name, pairs | {lacking[0]: spare[0]}, doubt or f"no other value could be {lacking[0]}")
    return Link(field.name, pairs, doubt or f"no value was found for {', '.join(lacking)}")
