import json
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import requests

from mockserver.conformance.reports import as_json, as_junit, conform_lines
from mockserver.conformance.wire import curl
from tests.conformance.support import Reply, own_fake, run, someones_evoai, with_defect
from tests.support import environment, posix_only

pytestmark = pytest.mark.mockserver(strict=False)  # a conformance run errs on purpose

HOSTILE = "</failure>\x1b[2J\x00\nPASSED"


def echo_the_key(request, send):
    body = json.dumps({"seen": request.headers.get("Authorization")}) + HOSTILE
    return Reply(500, body.encode(), {"content-type": "application/json"})


@pytest.fixture
def failed(evoai):
    with with_defect(replace(someones_evoai(evoai), disposable=True), echo_the_key) as target:
        return run(target, "E7", "E13", "listTags")


def test_no_report_shows_a_key_even_if_the_server_repeats_it(failed, evoai):
    for text in ("\n".join(conform_lines(failed)), as_json(failed), as_junit(failed)):
        assert evoai.kb_key not in text
        assert "$EVOAI_KB_KEY" in text


def test_a_servers_text_stays_text(failed):
    assert all(line.isprintable() and not line.startswith("PASSED") for line in conform_lines(failed))
    assert "</failure>\\x1b[2J" in ElementTree.fromstring(as_junit(failed)).findtext(".//failure")


def test_inferred_mismatches_stand_apart(failed):
    documented, inferred = "\n".join(conform_lines(failed)).split("Mismatches with what")[1:]
    assert "E7-malformed-id" in documented and "listTags" not in documented
    assert inferred.startswith(" we inferred") and "listTags" in inferred
    suites = ElementTree.fromstring(as_junit(failed))
    assert [(suite.get("name"), suite.get("failures"), suite.get("skipped")) for suite in suites] == [
        ("evoai.documented", "2", "0"),
        ("evoai.inferred", "1", "0"),
        ("evoai.run", "1", "0"),
    ]


@posix_only
@pytest.mark.parametrize("body", [b"", b"@file", "$(exit 1) `a` 'ы' \"!\" \\".encode(), b"-\r\n\xff'!", b"-\0%s\\'"])
def test_a_curl_line_sends_the_same_request(evoai, body):
    arrived = []

    def keep(request, send):
        arrived.append(request)
        return Reply(204, b"", {})

    headers = {"Authorization": "Bearer <EVOAI_KB_KEY>", "X-Note": "$HOME '"}
    with with_defect(someones_evoai(evoai), keep) as target:
        request = requests.Request("PUT", f"{target.root}/a?b=$c&d='", headers, data=body).prepare()
        line = curl(request, ["EVOAI_KB_KEY"])
        subprocess.run(["bash", "-c", line], env=environment(EVOAI_KB_KEY="k", no_proxy="*"), check=True)
    assert line.isprintable()
    [seen] = arrived
    assert (seen.method, seen.path, seen.body) == ("PUT", request.path_url, body)
    assert (seen.headers["Authorization"], seen.headers["X-Note"]) == ("Bearer k", "$HOME '")


def test_a_seed_repeats_a_run(mockserver):
    def requests_of(seed):
        sent = []

        def keep(request, send):
            sent.append((request.method, request.path, request.body))
            return send(request)

        mockserver.reset()
        with with_defect(own_fake(mockserver, "evoai"), keep) as target:
            run(target, "updateTag", seed=seed)
        return sent

    assert requests_of(7) == requests_of(7) != requests_of(8)
