"""Strategies that spoil a good document in a few places."""

import copy

from hypothesis import strategies as st

ODD_VALUES = [None, True, 0, -1, 1.5, 10**19, "", " ", "{", "%zz", "\x1b[2J\n", "a::b", "../..", "я" * 300, [], {}]


def places(node, path=()):
    """The path of each value, with the list or the mapping that holds it."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield (*path, key), node
        yield from places(node[key], (*path, key))


@st.composite
def spoilt(draw, document):
    """A copy in which values are removed, or replaced by odd ones or by the document's own from elsewhere."""
    document, chance = copy.deepcopy(document), draw(st.randoms(use_true_random=False))
    for _ in range(chance.randint(1, 3)):
        found = [(holder, path[-1]) for path, holder in places(document)]
        if not found:
            break
        holder, key = chance.choice(found)
        alike = [other[name] for other, name in found if type(other[name]) is type(holder[key])]
        change = chance.choice(["remove", "odd", "alike"])
        if change == "remove":
            del holder[key]
        else:
            holder[key] = copy.deepcopy(chance.choice(ODD_VALUES if change == "odd" else alike))
    return document


@st.composite
def garbled(draw, text):
    """The text with a short stretch replaced by some of its own characters."""
    start = draw(st.integers(0, len(text)))
    filling = draw(st.text(sorted(set(text)), max_size=4))
    return text[:start] + filling + text[start + draw(st.integers(0, 12)) :]
