"""A file that a release saved must open, whole, in every later one. Never edit these samples: add new ones."""

import json
from pathlib import Path

SNAPSHOT = Path(__file__).with_name("snapshot-1.json")


def scalars(node, at=()):
    if not isinstance(node, (dict, list)):
        return {(*at, node)}
    children = node.items() if isinstance(node, dict) else enumerate(node)
    # Feedback's `order` only ranks, so its numbers may change.
    return {each for key, child in children if key != "order" for each in scalars(child, (*at, key))}


def test_a_version_1_snapshot_opens_whole(mockserver):
    mockserver.restore(SNAPSHOT)
    assert scalars(mockserver.snapshot()) >= scalars(json.loads(SNAPSHOT.read_text(encoding="utf-8")))
