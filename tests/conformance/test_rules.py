import pytest

from mockserver.conformance.run import check_rule
from tests.conformance.support import PROFILES, client_of, own_fake, run, someones_evoai

pytestmark = pytest.mark.mockserver(strict=False)  # a conformance run errs on purpose


@pytest.mark.parametrize(
    ("service", "rule"),
    [pytest.param(name, rule, id=rule.name) for name, profile in PROFILES.items() for rule in profile.rules],
)
def test_the_fake_keeps_rule(mockserver, service, rule):
    with client_of(own_fake(mockserver, service)) as client:
        result = check_rule(client, rule)
    assert (result.status, result.unchecked, result.findings) == ("passed", "", [])


def test_every_documented_evoai_rule_is_checked():
    assert {rule.code for rule in PROFILES["evoai"].rules} >= {f"E{number}" for number in range(1, 15)}


def test_a_rule_that_cannot_be_provoked_is_skipped_with_the_reason(evoai):
    report = run(someones_evoai(evoai), "E7", "E8-repeated-delete", "E13")
    assert [(result.status, result.unchecked) for result in report.results] == [
        ("passed", ""),
        ("skipped", "needs --allow-writes"),
        ("skipped", "needs EVOAI_NO_CREDITS_AGENT_KEY"),
    ]
    assert report.passed


def test_a_run_in_which_every_rule_is_skipped_fails(evoai):
    assert not run(someones_evoai(evoai), "E13").passed


def test_a_throttled_rule_is_skipped_and_fails_only_a_run_on_the_fake(mockserver, evoai):
    evoai.fail("rate_limited", on="createKnowledgeBase")
    for target, passes in ((someones_evoai(evoai, writes=True), True), (own_fake(mockserver, "evoai"), False)):
        report = run(target, "E4-create-and-delete", "E7")
        assert [result.status for result in report.results] == ["skipped", "passed"]
        assert report.passed is passes
