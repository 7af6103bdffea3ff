"""A file that a release saved must open, whole, in every later one. Never edit these samples: add new ones.

Release 0.1.0 wrote snapshot-1.json, and 0.2.0 the others. Its accepted findings are tested with exploring.
"""

import json
from pathlib import Path

import pytest
import yaml

from mockserver.cli import main
from tests.services.evoai.adoption.support import COLLECTIONS

HERE = Path(__file__).parent
SNAPSHOTS = ["snapshot-1.json", "snapshot-1-with-uploads.json"]


def scalars(node, at=()):
    if not isinstance(node, (dict, list)):
        return {(*at, node)}
    children = node.items() if isinstance(node, dict) else enumerate(node)
    # Feedback's `order` only ranks, so its numbers may change.
    return {each for key, child in children if key != "order" for each in scalars(child, (*at, key))}


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_a_snapshot_opens_whole(mockserver, name):
    mockserver.restore(HERE / name)
    assert scalars(mockserver.snapshot()) >= scalars(json.loads((HERE / name).read_bytes()))


@pytest.mark.parametrize("name", SNAPSHOTS)
@pytest.mark.parametrize("service", ["evoai", "jevalan"])
def test_a_snapshots_fixtures_open_whole(mockserver, name, service):
    snapshot = json.loads((HERE / name).read_bytes())
    mockserver.use_fixtures(**{service: snapshot[service]})
    mockserver.clock.freeze(snapshot["clock"]["now"])
    assert scalars(mockserver.snapshot()[service]) >= scalars(snapshot[service])


def test_bindings_open_whole(tmp_path):
    old, new = HERE / "bindings-1.yaml", tmp_path / "bindings.yaml"
    assert main(["adopt", str(COLLECTIONS), "--bindings", str(old), "-o", str(new)]) == 0
    assert scalars(yaml.safe_load(new.read_bytes())) >= scalars(yaml.safe_load(old.read_bytes()))


def test_a_recording_is_replayed_as_its_own_release_replayed_it(capsys):
    assert main(["replay", str(HERE / "recording-1.har")]) == 0
    output = capsys.readouterr().out
    assert "Tests: 3 passed, 1 skipped. Replies compared: 4." in output
    assert "a fault: 503\n    test_saved.py::test_a_fault_is_met" in output
