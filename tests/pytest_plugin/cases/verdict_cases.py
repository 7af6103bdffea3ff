"""What fails a test, and what does not. The cases may run in any order."""

import asyncio
import unittest
from urllib.parse import urljoin, urlsplit

import pytest
from helpers import added, ask, create, get, send
from hypothesis import given, settings, strategies

expect = pytest.mark.expect


@expect("failed", "a mistake in #1", "GET /v1/tag -> 404", 'expect_refusal(404, on="GET /v1/tag")')
def test_a_mistake(evoai):
    get(evoai, "/tag")


def test_a_mistake_on_purpose(evoai):
    evoai.expect_refusal(404)
    get(evoai, "/tag")


@pytest.mark.mockserver(strict=False)
@pytest.mark.parametrize("own", [False, pytest.param(True, marks=pytest.mark.mockserver(isolated=True))])
def test_a_fuzzer(evoai, mockserver, own):
    get(evoai, "/tag")
    with mockserver.new_sandbox() as other:
        get(other.evoai, "/tag")


@expect("failed", "never fired")
@pytest.mark.mockserver(strict=False)
def test_a_fuzzer_still_meets_its_arrangements(evoai):
    evoai.fail(503)


@expect("error", "the marker's strict is 'no'; expected True or False")
@pytest.mark.mockserver(strict="no")
def test_a_bad_switch(evoai):
    pass


@expect("failed", "KeyError", "mockserver requests\n#1 evoai   GET /v1/tags -> 401", '\n    {"error":{', "a mistake in")
def test_a_failure_shows_each_refusal_and_its_body(evoai):
    get(evoai, "/tags", "wrong")["items"]


@expect("failed", "GET /v1/tag ")
def test_a_reset_erases_no_mistake(evoai, mockserver):
    get(evoai, "/tag")
    mockserver.reset()


@expect("failed", "in the sandbox other-unmet: ", "never fired")
def test_a_new_sandbox_is_judged_with_its_test(mockserver):
    mockserver.new_sandbox("other-unmet").evoai.fail(503)


@pytest.fixture
def careless(evoai):
    get(evoai, "/tag")
    evoai.fail(503, on="listTags")


@expect("skipped")
def test_a_skipped_test(careless):
    pytest.skip()


@expect("xfailed")
def test_xfail_by_a_call(careless):
    pytest.xfail()


@expect("xfailed")
@pytest.mark.xfail(raises=KeyError, strict=True)
def test_xfail_for_its_own_reason(careless):
    raise KeyError


@expect("xfailed")
@pytest.mark.xfail(strict=True)
@pytest.mark.parametrize("go_wrong", [lambda evoai: get(evoai, "/tag"), lambda evoai: evoai.fail(503)])
def test_xfail_for_a_known_bug_that_only_the_verdict_sees(evoai, go_wrong):
    go_wrong(evoai)


@expect("failed", "XPASS(strict)")
@pytest.mark.xfail(strict=True)
def test_xfail_for_a_bug_that_is_gone(evoai):
    get(evoai, "/tags")


@pytest.fixture
def flushing(evoai, request):
    yield
    assert request.node.call_report.passed
    print("flushed")
    ask(evoai)


def test_an_arrangement_that_teardown_meets(evoai, flushing):
    evoai.reply("Bye")


@expect("failed", "never fired", "flushed", "POST /v1/chat -> 200")
def test_an_arrangement_that_teardown_does_not_meet(evoai, flushing):
    evoai.fail(503, on="listTags")


@pytest.fixture
def closing():
    jobs = []
    yield jobs
    for job in jobs:
        job()


@expect("passed error", "a mistake in #1", "mockserver requests")
def test_a_mistake_in_the_teardown_of_an_earlier_fixture(closing, evoai):
    closing.append(lambda: get(evoai, "/tag"))


@expect("failed", "GET /v1/tag ")
@pytest.mark.parametrize("name", ["mockserver", "mockserver_session"])
def test_getfixturevalue(request, name):
    get(request.getfixturevalue(name).evoai, "/tag")


@pytest.mark.parametrize("name", ["mockserver", "mockserver_session", "mockserver_session"])
def test_getfixturevalue_starts_clean(request, name):
    sandbox = request.getfixturevalue(name)
    assert (len(sandbox.journal), added(sandbox.evoai)) == (0, [])
    create(sandbox.evoai, "Left over")


@pytest.fixture(scope="module")
def kept(mockserver_session):
    return mockserver_session.evoai


@expect("failed", "a client has kept the shared URL", "GET /v1/tags")
@pytest.mark.mockserver(isolated=True)
def test_isolated_with_a_kept_url(evoai, kept):
    get(kept, "/tags")
    evoai.assert_not_called("listTags")


@expect("failed", "no request for evoai", "a client has kept the shared URL")
@pytest.mark.mockserver(isolated=True)
def test_isolated_with_a_kept_url_of_one_service(jevalan, kept):
    send(f"{jevalan.url}/v1/flows")
    get(kept, "/tags")


@expect("failed", "never fired")
@pytest.mark.mockserver(isolated=True)
def test_isolated_with_an_arrangement_on_the_shared_sandbox(evoai, kept):
    kept.fail(503)
    get(evoai, "/tags")


@pytest.mark.mockserver(isolated=True)
@pytest.mark.parametrize("requests", [0, 1])
def test_isolated_with_its_own_url(evoai, kept, requests):
    send(kept.url)  # a readiness probe
    for _ in range(requests):
        get(evoai, "/tags")


@pytest.mark.parametrize("own", [False, pytest.param(True, marks=pytest.mark.mockserver(isolated=True))])
def test_urls_have_the_real_shape(evoai, jevalan, own):
    assert (urlsplit(jevalan.url).path, urlsplit(evoai.url).path) == ("", "/v1")
    send(urljoin(jevalan.url, "/v1/flows"))
    jevalan.assert_called("GET /v1/flows", times=1)


@pytest.mark.usefixtures("attach")
class TestUnittest(unittest.TestCase):
    @pytest.fixture
    def attach(self, evoai):
        self.evoai = evoai

    def test_right(self):
        self.evoai.reply("Bye")
        self.addCleanup(ask, self.evoai)

    @expect("failed", "never fired")
    def test_unmet(self):
        self.evoai.fail(503)

    @expect("failed", "1 != 2")
    def test_its_own_failure(self):
        self.evoai.fail(503)
        self.assertEqual(1, 2)

    @expect("skipped")
    def test_skipped(self):
        get(self.evoai, "/tag")
        self.skipTest("not today")

    @expect("xfailed")
    @unittest.expectedFailure
    def test_expected_failure(self):
        get(self.evoai, "/tag")
        self.fail()


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


RIGHT_AND_WRONG = ["/tags", pytest.param("/tag", marks=expect("failed", "GET /v1/tag "))]


@pytest.mark.anyio
@pytest.mark.parametrize("path", RIGHT_AND_WRONG)
async def test_async(evoai, path):
    await asyncio.to_thread(get, evoai, path)


@pytest.mark.parametrize("path", RIGHT_AND_WRONG)
@settings(max_examples=3, database=None, deadline=None, derandomize=True)
@given(name=strategies.sampled_from("abc"))
def test_hypothesis(mockserver_session, path, name):
    mockserver_session.reset()
    create(mockserver_session.evoai, name)
    assert added(mockserver_session.evoai) == [name]
    if name == "a":
        get(mockserver_session.evoai, path)
