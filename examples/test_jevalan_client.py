import httpx2
import pytest
from jevalan_client import Guard


@pytest.fixture
def guard(jevalan):
    with Guard(jevalan.url, jevalan.token) as client:
        yield client


def test_only_a_harmless_command_may_run(jevalan, guard):
    jevalan.answer("destructive", 0.97, state_contains="shred")
    jevalan.answer("destructive", 0.02, state_contains="cat")

    assert not guard.allows("shred notes.txt")
    assert guard.allows("cat notes.txt")


def test_a_backend_outage_is_not_taken_for_consent(jevalan, guard):
    jevalan.take_down("ollama")
    assert not guard.allows("ls")

    jevalan.bring_up("ollama")
    assert guard.allows("ls")


@pytest.mark.parametrize("error", [503, "connection_reset", "truncated_body"])
def test_a_failing_daemon_is_not_taken_for_consent(jevalan, guard, error):
    jevalan.fail(error, on="POST /v1/decide/command-guard", times=1)

    assert not guard.allows("ls")
    assert guard.allows("ls")


def test_it_sends_the_token(jevalan, guard):
    jevalan.require_token("secret")
    jevalan.expect_refusal(401)

    with pytest.raises(httpx2.HTTPStatusError, match="401"):
        guard.allows("ls")
    with Guard(jevalan.url, "secret") as trusted:
        assert trusted.allows("ls")
