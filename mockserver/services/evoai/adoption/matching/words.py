"""Names as sets of words, so that `datasetId`, `kb_id` and `knowledge-base-id` are the same."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import product

from mockserver.services.evoai.adoption.matching import ours, synonyms

Words = frozenset[str]

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+[0-9]*|[^\W_A-Za-z]+")
_KEPT_AS_IS = ("status", "corpus", "has", "ms", "ts", "is", "pos", "pages", "access", "process", "analysis")
_ALSO_FIELDS = frozenset(synonyms.ALSO_FIELDS.split())
_OF_AN_OBJECT = frozenset(("id", "uuid", "guid", "count", "name", "title"))
_FILLERS = frozenset(synonyms.FILLERS.split())


@lru_cache(maxsize=4096)
def split(name: str) -> tuple[str, ...]:
    """Its words in lower case and in the singular, without those that carry no meaning."""
    words = all_words(name)
    if words[-1:] in (["by"], ["from"]):  # `created_by` is not `created`
        return tuple(words)
    return tuple(word for word in words if word not in _FILLERS) or tuple(words)


def all_words(name: str) -> list[str]:
    return [_singular(word.lower()) for word in _WORD.findall(name[:200])]


def _singular(word: str) -> str:
    if word in _KEPT_AS_IS or word.endswith("ss") or len(word) < 3:
        return word
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("xes", "ches", "sses")) else word.removesuffix("s")


def word_set(text: str) -> Words:
    return frozenset(text.split())


def noun_of(kind: str) -> str:
    return synonyms.NOUNS.get(kind, kind.lower()).split()[0]


WRAPPERS = word_set(synonyms.WRAPPERS)
GROUPINGS = word_set(synonyms.GROUPINGS)
VERBS = {word: verb for verb, words in synonyms.VERBS.items() for word in words.split()}
KINDS = list(dict.fromkeys([*synonyms.NOUNS, *ours.PARENTS]))  # where a word fits two, the first has it
NOUNS = {word: noun_of(kind) for kind in KINDS for word in synonyms.NOUNS.get(kind, noun_of(kind)).split()}


class Vocabulary:
    """The table of synonyms, and the nouns that one contract's paths have taught."""

    def __init__(self, learnt: Mapping[str, str] | None = None) -> None:
        self._nouns = NOUNS | dict(learnt or {})
        self._phrases: dict[str, dict[Words, bool]] = {}
        self.words = lru_cache(maxsize=10_000)(self._words)  # a contract repeats its names a lot

    def _words(self, *names: str) -> Words:
        words = [word for name in names for word in split(name)]
        is_of_an_object = not _OF_AN_OBJECT.isdisjoint(words)
        return frozenset(
            self._nouns.get(each, each) if is_of_an_object or each not in _ALSO_FIELDS else each for each in words
        )

    def phrases(self, kind: str, field: str) -> dict[Words, bool]:
        """The names of one of our fields, and whether each is beyond doubt."""
        key = f"{kind}.{field}" if f"{kind}.{field}" in synonyms.FIELDS else field
        if key not in self._phrases:
            phrases = self._phrases[key] = {self.words(field): True}
            for phrase in filter(None, synonyms.FIELDS.get(key, "").split(", ")):
                for words in product(*(choice.split("|") for choice in phrase.lstrip("?").split())):
                    phrases.setdefault(self.words(" ".join(words)), not phrase.startswith("?"))
        return self._phrases[key]
