import itertools
import time
import unittest

import httpx2
import pytest
import thin
import time_machine

RUNS, TURNS = itertools.count(), itertools.count()


every_failure = pytest.mark.mockserver(explore="must_pass")  # though another test makes the same call


@pytest.fixture(scope="module", autouse=True)
def seeded(mockserver_session):
    mockserver_session.evoai.add_knowledge_base("Seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


def names_in(response):
    return [each["name"] for each in response.json()["items"]]


def test_a_raw_page(evoai):
    assert len(names_in(thin.raw(evoai, "/knowledge-bases"))) == 20


def test_a_whole_reply(evoai):
    assert thin.get(evoai, "/tags").keys() == {"items"}


def test_a_fallback_is_passed_on(evoai):
    assert thin.title_of(thin.first_tag(evoai)) == "ПОДДЕРЖКА"


@time_machine.travel(2e9, tick=False)
def test_a_frozen_clock(evoai):
    assert thin.tags(evoai) and time.time() == 2e9


def test_a_replacement(evoai):
    old = thin.get(evoai, "/tags")["items"][0]
    thin.replace_tag(evoai, old["id"], old["name"])


def test_a_needed_pause(evoai):
    assert thin.tags_after_a_pause(evoai)


def test_the_fakes_own_counts(evoai, mockserver, tmp_path, capsys):
    evoai.reply("Unused in a rerun that ends early.")
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    thin.tags(evoai)
    headers = {"Authorization": f"Bearer {evoai.agent_key}"}
    thin.HTTP.post(f"{evoai.url}/chat", json={"user": "a", "query": "b"}, headers=headers)
    evoai.assert_called("POST /v1/chat", status=200, times=1)
    mockserver.verify()


class TestInAClass:
    def test_a_fresh_instance(self, evoai):
        assert not hasattr(self, "tags")
        self.tags = thin.tags(evoai)


@every_failure
class TestUnittest(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def keep(self, evoai):
        self.evoai = evoai

    def test_leak(self):
        self.assertTrue(thin.leaky(self.evoai))


@pytest.mark.anyio
async def test_async_leak(evoai):
    assert await thin.async_tags(evoai)


@pytest.mark.mockserver(isolated=True)
@every_failure
def test_isolated_leak(evoai):
    assert thin.leaky(evoai)


@every_failure
def test_leak_after_a_reset(mockserver):
    thin.get(mockserver.evoai, "/tags")
    mockserver.reset()
    assert thin.leaky(mockserver.evoai)


@every_failure
def test_leak_by_getfixturevalue(request):
    assert thin.leaky(request.getfixturevalue("evoai"))


def test_a_hang(evoai):
    thin.waits_after_a_failure(evoai)


@pytest.mark.parametrize("path", ["/tags", "/tags?", "/knowledge-bases?limit=1"])
def test_cases(evoai, path):
    thin.get(evoai, path)


def test_passes_once(evoai):
    assert thin.leaky(evoai)
    assert next(RUNS) == 0


def test_fails_now_and_then(evoai):
    thin.tags(evoai)
    assert next(TURNS) != 3


def test_own_fault(evoai):
    evoai.fail(503, times=1)
    with pytest.raises(httpx2.HTTPStatusError):
        thin.tags(evoai)


def test_own_outage(jevalan):
    jevalan.take_down("ollama")
    thin.HTTP.post(f"{jevalan.url}/v1/decide/command-guard", json={"state": "ls"})
    jevalan.bring_up("ollama")


def test_no_request(evoai):
    assert evoai.kb_key
