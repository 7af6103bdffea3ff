"""Works out which of a vendor's fields is which of ours, by rules that are tried in order."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mockserver.services.evoai.adoption.matching import synonyms, values
from mockserver.services.evoai.adoption.matching.ours import Field
from mockserver.services.evoai.adoption.matching.theirs import OUTSIDE, Leaf
from mockserver.services.evoai.adoption.matching.words import GROUPINGS, NOUNS, WRAPPERS, Vocabulary, Words, noun_of

IGNORED = "ignored"  # in a bindings file, in place of a field of ours

_PAGE_GROUPS = frozenset(("pagination", "paging", "page", "cursor", "link", "filter"))
_SHOWN_TWICE = ("id", "message_id", "user", "created_at", "updated_at", "document_count", "chunk_count", "word_count")


class Link(NamedTuple):
    field: str | None  # None where the vendor's field is left unbound on purpose
    values: Mapping[str, Any] = {}  # the vendor's value for each of ours, where they are chosen from a list
    doubt: str = ""  # why it is only a guess, which is never served
    is_alias: bool = False  # it holds the id's alias: see `adoption.py`
    is_ignored: bool = False  # the bindings say that the fake may answer as if it had not been sent


Links = dict[str, Link]  # by the key of the vendor's field


class FieldMatcher(NamedTuple):
    """Matches the fields of one request, or of one object in a reply, whose subject is of `kind`."""

    kind: str
    vocabulary: Vocabulary
    is_request: bool
    taught: Mapping[str, str]  # our field for each name that requests about this kind are known to use

    def match(self, theirs: Sequence[Leaf], ours: Mapping[str, Field], given: Mapping[str, Link]) -> Links:
        """`given` is settled already. Each rule takes only what the rules before it have left."""
        links = {leaf.key: given[leaf.key] for leaf in theirs if leaf.key in given}
        pairs = [(leaf, field) for leaf in theirs for field in ours.values() if self._can_hold(leaf, field)]
        for rule in (self._has_our_name, self._has_our_words, self._is_synonym, values.has_our_values):
            self._link([pair for pair in pairs if rule(*pair)], links, "")
        hinted = [pair for pair in pairs if pair[0].key not in links and self._phrases_met(*pair)]
        self._link([pair for pair in hinted if synonyms.BESIDE.get(pair[1].name) in fields_in(links)], links, "")
        self._link(hinted, links, "its name does not say so for certain")
        return links

    def _link(self, found: list[tuple[Leaf, Field]], links: Links, doubt: str) -> None:
        """Links what one rule has found. Where it has found two readings, the first is only a guess."""
        twice = () if self.is_request or doubt else _SHOWN_TWICE
        taken = fields_in(links).difference(twice)
        found = [(leaf, field) for leaf, field in found if leaf.key not in links and field.name not in taken]
        for leaf, field in found:
            rivals = [leaf] if field.name in twice else self._likeliest([each for each, own in found if own is field])
            others = [own.name for each, own in found if each is leaf and own is not field]
            if leaf.key in links or leaf not in rivals:
                continue
            if len(rivals) > 1:
                tie = f"ambiguous: {' or '.join(sorted(each.key for each in rivals))} could be {field.name}"
                links |= {each.key: Link(None, doubt=tie) for each in rivals} | {leaf.key: link_to(field, leaf, tie)}
            else:
                links[leaf.key] = link_to(field, leaf, f"it could also be {others[0]}" if others else doubt)

    def _likeliest(self, rivals: list[Leaf]) -> list[Leaf]:
        """The outermost; of those, a text before a list, which is then a history; in a request, the required."""
        depth = min(leaf.key.count(".") for leaf in rivals)
        rivals = [leaf for leaf in rivals if leaf.key.count(".") == depth]
        rivals = [leaf for leaf in rivals if not values.text_key(leaf.schema)] or rivals
        return [leaf for leaf in rivals if leaf.required and self.is_request] or rivals

    def _can_hold(self, leaf: Leaf, field: Field) -> bool:
        """Free text never lives in a path, in a header, or on the envelope of a reply."""
        is_aside = leaf.place in ("path", "header") or (leaf.key.startswith(OUTSIDE) and not self.is_request)
        if is_aside and not field.is_id and field.name != "user":
            return False
        is_envelope = field.name == "inputs" and leaf.key.lower() == "input" and "properties" in leaf.schema
        return not is_envelope and values.fits(field, leaf.schema, leaf.key) and not values.says_otherwise(field, leaf)

    def _has_our_name(self, leaf: Leaf, field: Field) -> bool:
        return field.name in (leaf.key, self.taught.get(leaf.key))

    def _has_our_words(self, leaf: Leaf, field: Field) -> bool:
        return self.vocabulary.words(leaf.key) == self.vocabulary.words(field.name)

    def _is_synonym(self, leaf: Leaf, field: Field) -> bool:
        return any(self._phrases_met(leaf, field))

    def _phrases_met(self, leaf: Leaf, field: Field) -> list[bool]:
        """For each of the field's names that the leaf can be read as, whether that name is certain."""
        vocabulary, (group, _, last) = self.vocabulary, field.name.rpartition(".")
        phrases = vocabulary.phrases("Query" if field.name == "limit" and self.is_request else self.kind, field.name)
        readings = list(self._readings(leaf))
        if group and (around := readings[0] & frozenset().union(*vocabulary.phrases("", group))):
            phrases = phrases | vocabulary.phrases(group.capitalize(), last)
            readings = [readings[0], readings[0] - around, *(readings[0] - {word} for word in around)]
        return [phrases[words] for words in readings if words in phrases]

    def _readings(self, leaf: Leaf) -> Iterator[Words]:
        """The sets of words that a field's name may come down to."""
        own, inner = noun_of(self.kind), self.vocabulary.words(leaf.path[-1])
        outer = self.vocabulary.words(leaf.key.rpartition(".")[0]) - GROUPINGS - WRAPPERS
        yield from (inner | outer, (inner | outer) - {own})
        if self.is_request and not outer:
            yield from (inner | {own}, inner - {"filter"})  # a bare `id` is the subject's
        if (self.is_request or self.kind == "Page") and outer <= _PAGE_GROUPS:
            yield inner
        if self.kind == "Page" and not outer:
            yield inner.difference(NOUNS) or frozenset(["item"])


def link_to(field: Field, leaf: Leaf, doubt: str = "") -> Link:
    """A link with its values paired. It is a guess unless each of our values has a name there, or none is spare."""
    own = [values.spelt(each) for each in values.choices(field.schema)]
    if shown := values.pair_values(field, values.foreign_examples(field, leaf), leaf.key, stand_ins=False):
        return Link(field.name, {each: each for each in own} | shown, doubt or "the file shows only some of its values")
    pairs = values.pair_values(field, leaf.schema, leaf.key)
    if "enum" in field.schema and not pairs and not _takes_our_values(field, leaf):
        doubt = doubt or "the file does not say what its values are"
    lacking = [each for each in own if each not in pairs]
    spare = [each for each in values.choices(leaf.schema) if each not in pairs.values()]
    if not pairs or not lacking or not spare or field.name == "event":
        return Link(field.name, pairs, doubt)
    guessed = dict(zip(lacking, spare, strict=False))
    return Link(field.name, pairs | guessed, doubt or f"no value is known to mean {', '.join(lacking)}")


def _takes_our_values(field: Field, leaf: Leaf) -> bool:
    """A plain text does so if it has our name, or if its examples or its description mention one of them."""
    said = f"{leaf.examples} {leaf.schema.get('description')}"
    return field.name.rpartition(".")[2] in (leaf.path[-1], "event") or any(one in said for one in field.schema["enum"])


def fields_in(links: Mapping[str, Link]) -> set[str]:
    return {link.field for link in links.values() if link.field}


def sure(links: Links) -> Links:
    return {key: link for key, link in links.items() if not link.doubt}


def guessed(links: Links) -> Links:
    return {key: link for key, link in links.items() if link.doubt}
