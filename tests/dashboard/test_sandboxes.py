"""A sandbox's addresses, verdict, faults and data, and the frame around them."""

import pytest
from selenium.webdriver.common.by import By

from mockserver import MockServer
from tests.pytest_plugin.inner import run_pytest
from tests.services.evoai.adoption.support import LIBRARIES
from tests.support import Sidecar, http

WATCHED = """
import json, pytest, urllib.request

def get(url):
    try:
        return urllib.request.urlopen(url).read()
    except OSError:
        return None

@pytest.fixture
def late(jevalan):
    yield
    get(f"{jevalan.url}/late")

def test_errs(jevalan):
    get(f"{jevalan.url}/healthz"), get(f"{jevalan.url}/nowhere")

def test_asserts(jevalan):
    assert not get(f"{jevalan.url}/healthz"), "too few"

def test_errs_in_teardown(late):
    pass

def test_knows_its_name(mockserver):
    listed = json.loads(get(f"{mockserver.control_url}/sandboxes"))["sandboxes"]
    assert listed[-1]["test"] == "test_shop.py::test_knows_its_name"
"""


def test_each_sandbox_has_its_own_urls_verdict_and_faults(visit, mockserver):
    with mockserver.new_sandbox("job-7") as job:
        job.clock.freeze("2026-09-24T10:15:00Z")
        page = visit(mockserver)
        page.shows(".verdict", "verify would pass")
        fault = job.jevalan.fail(503, on="POST /v1/hub", times=2, headers={"X-Id": "7", "X-Api-Key": "hush"})
        page.click("a[href$='job-7']")
        page.shows(".access", job.evoai.url, job.evoai.agent_key, job.evoai.kb_key, job.jevalan.url)
        assert page.texts(".clock") == ["2026-09-24 10:15:00 UTC frozen"]
        page.shows(".verdict", "verify would fail: 1 problem")
        page.click(".verdict")
        page.shows(".item", "unmet", 'the fault "503" on POST /v1/hub never fired')
        page.follow("Faults (1)")
        page.shows(".item", "Jevalan POST /v1/hub", 'headers {"X-Id":"7","X-Api-Key":"***"}', "503 fired 0 of 2")
        fault.remove()
    page.shows("#trouble", 'no sandbox "job-7"')


def test_stored_data_is_paged_filtered_and_opened(visit, mockserver, evoai):
    evoai.add_agent("Sales")
    for number in range(51):
        evoai.add_conversation("boris", [{"query": f"Вопрос {number}", "answer": f"Ответ {number}"}], agent="Sales")
    page = visit(mockserver)
    page.follow("Stored data")
    page.shows(".counts div", "workspaces 5")
    page.follow("Conversations")
    page.shows(".stored h2", "Conversations")
    page.find(".stored label input").send_keys("Sales")
    page.shows(".footer", "1 to 50 of 51")
    assert "Sales" in page.run("return [...document.querySelectorAll('option')].map(each => each.value)")
    page.click(".footer button")
    page.shows(".footer", "51 to 51 of 51")
    page.click(".row summary")
    page.shows(".dialogue", "Вопрос 0 Ответ 0")
    page.driver.refresh()
    page.shows(".dialogue", "Вопрос 0 Ответ 0")
    page.find(".stored [type=search]").send_keys("ответ 37")
    page.shows(".footer", "1 to 1 of 1")


def test_an_opened_document_follows_the_sandbox(visit, mockserver, evoai, kb):
    mockserver.clock.freeze()
    evoai.set_indexing(seconds=60)
    base = evoai.add_knowledge_base("Manuals")
    kb.post(f"/knowledge-bases/{base}/documents/text", name="new.md", text="Текст")
    page = visit(mockserver, f"#/sandbox/{mockserver.name}/data/evoai/documents")
    page.click(".row summary")
    page.shows(".row[open]", "new.md knowledge_base: Manuals", "chunk_count 0")
    mockserver.clock.advance(61)
    page.shows(".row[open]", "indexing_status: completed", "indexing_status completed")
    page.click(".pause")
    page.refreshed()
    mockserver.reset()
    page.find(".stored [type=search]").send_keys("manuals")
    page.refreshed()
    assert page.texts(".row b") == ["new.md"]
    page.click(".pause")
    page.shows(".gone", "new.md", "no longer there")


def test_a_long_list_is_unfolded_a_page_at_a_time(visit, mockserver, evoai):
    evoai.add_document(evoai.add_knowledge_base("Big"), "big.md", chunks=[{"content": "a"}] * 250)
    page = visit(mockserver, f"#/sandbox/{mockserver.name}/data/evoai/documents")
    page.click(".row summary")
    page.click(".details .fold summary")
    for left, shown in [(150, 100), (50, 200)]:
        page.shows(".more", f"{left} left")
        assert page.run("return document.querySelectorAll('.fold > .tree > div').length") == shown
        page.click(".more")


def test_a_watched_run_names_its_test_and_keeps_the_failed_ones(visit, tmp_path):
    (tmp_path / "test_shop.py").write_text(WATCHED)
    with MockServer(strict=False) as server:
        result = run_pytest(tmp_path, "--mockserver-url", server.control_url)
        assert "2 failed, 2 passed, 1 error" in result.stdout, result.stdout
        server.start_from(test="test_cart.py::test_total[a::b]")
        page = visit(server)
        page.shows(".running", "running test_cart.py::test_total[a::b]")
        assert page.texts(".links b") == ["default", "test_errs_in_teardown", "test_asserts", "test_errs"]
        page.shows(".failures", "3 failed tests")
        page.follow("test_asserts")
        page.shows("pre", "AssertionError: too few")
        page.lists(1)
        page.click(".failed-tests a:last-child")
        page.click(".problem a")
        page.shows(".request[open]", "#2", "/nowhere", "Reply 404")


def test_a_restart_leaves_nothing_of_the_old_server(visit):
    with Sidecar("--quiet") as first:
        page = visit(first, "#/contract/evoai/sendMessage")
        page.shows(".operation[open]", "/v1/chat")
    port = first.control_url.rpartition(":")[2]
    with Sidecar("--quiet", "--control-port", port, "--evoai-contract", str(LIBRARIES)):
        page.shows(".title button", "served")


def test_the_frame_leaves_most_of_a_small_window_to_the_requests(visit, mockserver):
    page = visit(mockserver, width=800)
    assert page.box(".access")["height"] < 100
    assert page.box(".tools")["y"] < 360


def test_every_kind_of_stored_data_opens(visit, mockserver, jevalan, agent):
    http().post(f"{jevalan.url}/v1/decide/command-guard", json={"state": "ls"})
    agent.ok("POST", "/files", data={"user": "u"}, files={"file": ("a.txt", b"a")})
    page = visit(mockserver, f"#/sandbox/{mockserver.name}/data")
    titles = page.until(lambda: page.texts(".chips a"))
    assert {"Documents", "Flows", "Decisions"} <= set(titles)
    for title in titles:
        page.run("[...document.querySelectorAll('.chips a')].find(a => a.text == arguments[0]).click()", title)
        page.shows(".stored", title, "1 to ")
        page.run("document.querySelector('.row').open = true")
        page.find(".flow" if title == "Flows" else ".details .tree")
        assert not any(word in page.texts(".stored")[0] for word in ("undefined", "[object"))


def test_on_a_phone_the_chosen_sandbox_is_in_sight(visit, mockserver, kb):
    others = [mockserver.new_sandbox(f"a-long-name-for-job-{number}", own_ports=False) for number in range(30)]
    page = visit(mockserver, "#/sandbox/a-long-name-for-job-25", width=375)
    page.shows("h1", "job-25")
    assert page.box("h1")["y"] < 300
    page.until(lambda: 0 <= page.box(".links [aria-current]")["x"] < 375 - 100)
    assert page.run("return document.documentElement.scrollWidth") <= 375
    page.find(".sandboxes input").send_keys("job-17")
    assert page.texts(".links b") == ["a-long-name-for-job-17"]
    for each in others:
        each.remove()


def test_it_asks_for_the_control_token(visit):
    with Sidecar("--quiet", "--control-token", "сезам-7") as server:
        page = visit(server)
        field = page.find("#token")
        assert page.texts("#wrong-token") == []
        field.send_keys("wrong\n")
        page.shows("#wrong-token", "refused")
        field.send_keys("сезам-7\n")
        page.shows("h1", "default")
        page.driver.refresh()
        page.shows("h1", "default")
        assert page.texts("#sign-in") == []
        assert "сезам" not in page.driver.current_url + page.driver.page_source


@pytest.mark.parametrize("place", ["", "#/contract/control"])
def test_it_says_when_the_server_has_gone_even_if_paused_and_scrolled(visit, place):
    with MockServer() as server:
        for _ in range(20):
            http().get(f"{server.jevalan.url}/healthz")
        page = visit(server, place)
        page.find(".operation, .request")
        page.click(".operation summary" if place else ".pause")
        page.run("scrollTo(0, document.body.scrollHeight)")
        assert page.run("return scrollY") > 0
    page.shows("#trouble", "does not answer")
    assert 0 <= page.box("#trouble")["top"] < page.box("#trouble")["bottom"] <= 800


def test_it_follows_the_systems_colour_scheme(visit, mockserver):
    driver = visit(mockserver).driver

    def text_is_lighter_than_the_page(scheme):
        driver.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        body = driver.find_element(By.TAG_NAME, "body")
        text, page = (int(body.value_of_css_property(name)[5:].split(",")[0]) for name in ("color", "background-color"))
        return text > page

    assert (text_is_lighter_than_the_page("dark"), text_is_lighter_than_the_page("light")) == (True, False)
