"""A service that gives only a contract and a rule gets its flag, its checks and the read-only gate."""

import argparse
import json

import pytest

from mockserver.conformance.client import expect
from mockserver.conformance.flags import Invocation, add_flags
from mockserver.conformance.profile import Profile, rule
from mockserver.conformance.run import Options, conform
from mockserver.definition import Definition
from tests.conformance.support import PROFILES, Reply, someones_jevalan, with_defect

CONTRACT = {
    "openapi": "3.1.0",
    "info": {"title": "Bell", "version": "1"},
    "paths": {
        "/rings": {
            "get": {"operationId": "countRings", "responses": {"200": {"description": "How many"}}},
            "post": {"operationId": "ring", "responses": {"204": {"description": "It rang"}}},
        }
    },
}


@rule("B1")
def counts(client):
    expect(client.get("countRings") == {"error": None, "rings": 0}, "no rings")


@pytest.mark.parametrize("flags", [[], ["--allow-writes", "--allow-models"]])
def test_the_defaults_check_a_new_service_and_only_read(jevalan, tmp_path, monkeypatch, flags):
    monkeypatch.setenv("JEVALAN_TOKEN", "not-for-the-bell")
    (tmp_path / "bell.yaml").write_text(json.dumps(CONTRACT))
    profiles = PROFILES | {"bell": Profile(Definition("bell", "Bell", 0, "", contracts=tmp_path), [counts])}
    parser, arrived = argparse.ArgumentParser(), []
    add_flags(parser, profiles)

    def bell(request, send):
        arrived.append(request)
        if request.method != "GET":
            return Reply(405, b"", {"allow": "GET, POST"})
        return Reply(200, b'{"error": null, "rings": 0}', {"content-type": "application/json"})

    with with_defect(someones_jevalan(jevalan), bell) as server:
        invocation = Invocation(parser.parse_args(["--bell-url", server.root, "--rate", "10000", *flags]), profiles)
        report = conform(profiles, invocation.targets(), Options(1, 2))
    assert [(each.name, each.status, each.unchecked) for each in report.results] == [
        ("B1-counts", "passed", ""),
        ("countRings", "passed", ""),
        ("ring", "not checked", "it is not a read"),
    ]
    assert {request.method for request in arrived} <= {"GET", "OPTIONS"}
    assert not any("Authorization" in request.headers for request in arrived)
