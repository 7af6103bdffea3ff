"""The dashboard, in headless Chromium."""

import os

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from mockserver import MockServer
from tests.sidecar.programs import program
from tests.support import DEADLINE, Sidecar, http

FLAGS = "--headless --disable-background-networking --disable-component-update --disable-sync --no-first-run"
# Shortens and counts the page's rests between refreshes.
HURRY = "var rests = 0; const later = setTimeout; setTimeout = (call, ms) => later(call, ms && (rests++, 50));"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def until(self, condition):
        wait = WebDriverWait(self.driver, DEADLINE, 0.03, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def texts(self, selector):
        """Of the elements that can be seen."""
        script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return [
            " ".join(text.split()) for text in self.driver.execute_script(f"{script}.map(e => e.innerText)", selector)
        ]

    def shows(self, selector, *words):
        self.until(lambda: any(all(word in text for word in words) for text in self.texts(selector)))

    def find(self, selector):
        return self.until(
            lambda: [e for e in self.driver.find_elements(By.CSS_SELECTOR, selector) if e.is_displayed()]
        )[0]

    def click(self, selector):
        self.until(lambda: self.find(selector).click() or True)


@pytest.fixture(scope="module")
def driver():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in (
        *FLAGS.split(),
        "--no-proxy-server",
        "--window-size=1200,900",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as chrome:
        chrome.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": HURRY})
        yield chrome


@pytest.fixture
def visit(driver):
    def open_page(server, place=""):
        driver.get(f"{server.control_url}/{place}")
        return Page(driver)

    yield open_page
    driver.get("about:blank")
    # Exceptions and breaches of the content security policy.
    assert [entry for entry in driver.get_log("browser") if entry["source"] != "network"] == []


def test_requests_appear_live_with_reasons_and_go_on_reset(visit, mockserver, agent, kb):
    page = visit(mockserver)
    page.shows(".footer", "No requests")
    agent.chat()
    page.click(".request summary")
    page.shows(".details", "sendMessage", "Bearer evo_agent_test", '"user":"anna"')

    kb.request("POST", "/knowledge-bases", json={"nmae": "a"})
    page.shows(".request summary", "#2", "POST /v1/knowledge-bases", "invalid_request 400", 'did you mean "name"?')
    assert page.texts(".number") == ["#2", "#1"]
    assert len(page.texts(".details")) == 1, "the open row stays open"

    mockserver.reset()
    kb.get("/tags")
    page.until(lambda: page.texts(".target") == ["/v1/tags"])


def test_filters_and_older_requests(visit, mockserver, kb):
    kb.request("GET", "/oldest")
    for number in range(100):
        kb.get("/knowledge-bases", keyword=f"word{number}x")
    page = visit(mockserver)
    page.shows(".footer", "Showing 100 of 101")
    page.click("[type=checkbox]")
    page.shows(".footer", "Showing 0 of 101", "Only the newest 100")
    page.click(".footer button")
    page.until(lambda: page.texts(".target") == ["/v1/oldest"])
    page.click("[type=checkbox]")
    assert page.texts(".number") == [f"#{number}" for number in range(101, 0, -1)]
    page.find("[type=search]").send_keys("get WORD7x")
    assert page.texts(".number") == ["#9"]


def test_pausing_keeps_what_a_reset_would_clear(visit, mockserver, kb):
    kb.get("/tags")
    page = visit(mockserver)
    page.shows(".target", "/v1/tags")
    page.click("[aria-pressed]")
    mockserver.reset()
    rests = page.driver.execute_script("return rests")
    page.until(lambda: page.driver.execute_script("return rests") >= rests + 2)
    assert page.texts(".target") == ["/v1/tags"]
    page.click("[aria-pressed]")
    page.shows(".footer", "No requests")


def test_a_stream_is_open_until_it_ends(visit, mockserver, evoai, agent):
    stall = evoai.fail("stream_stall", on="POST /v1/chat", after_frames=1, times=1)
    with agent.stream() as frames:
        page = visit(mockserver)
        page.shows(".request summary", "open 200", "fault: stream_stall")
        page.shows(".fault", "fired 1 of 1")
        stall.release()
        list(frames)
    page.until(lambda: page.texts(".outcome") == ["200"])


def test_each_sandbox_has_its_own_state_and_faults(visit, mockserver):
    with mockserver.new_sandbox("job-7") as job:
        job.clock.freeze("2026-09-24T10:15:00Z")
        job.evoai.add_workspace("sixth")
        job.jevalan.fail(503, on="POST /v1/hub", times=2)
        page = visit(mockserver)
        page.shows(".counts div", "workspaces 5")
        assert page.texts(".fault") == []
        page.click("a[href$='job-7']")
        page.shows(".counts div", "workspaces 6")
        assert page.texts(".clock") == ["2026-09-24 10:15:00 UTC frozen"]
        assert page.texts(".fault") == ["Jevalan POST /v1/hub 503 fired 0 of 2"]
    page.shows("#trouble", 'no sandbox "job-7"')
    page.until(lambda: page.texts(".fault") == [])


def test_request_text_is_shown_as_text(visit, mockserver, kb):
    markup = "<i class=planted>a</i>"
    kb.request("POST", "/tags", params={"q": markup}, json={markup: markup}, headers={"X-Note": markup})
    page = visit(mockserver)
    page.shows(".reason", markup)
    page.click(".request summary")
    assert {f"x-note {markup}", f"q {markup}"} <= set(page.texts(".pairs div"))
    page.shows("pre", markup)
    assert page.driver.find_elements(By.CSS_SELECTOR, ".planted") == []


def test_jevalans_token_is_never_shown(visit, mockserver, jevalan):
    jevalan.require_token("hunter2")
    http().get(f"{jevalan.url}/v1/flows", headers={"Authorization": "Bearer hunter2"})
    http().get(f"{jevalan.url}/v1/flows", headers={"Authorization": "hunter2", "X-Api-Key": "hunter2"})
    http().get(f"{jevalan.url}/events?a=1&token=hunter2")
    page = visit(mockserver)
    page.shows(".target", "/events?a=1&token=***")
    assert "Bearer ***" in page.driver.page_source
    assert "hunter2" not in page.driver.page_source


@pytest.mark.parametrize("name", ["evoai", "jevalan", "control"])
def test_every_operation_of_a_contract_opens(visit, mockserver, name):
    paths = http().get(f"{mockserver.control_url}/contracts/{name}").json()["paths"]
    labels = [f"{method.upper()} {path}" for path in paths for method in paths[path] if method != "parameters"]
    page = visit(mockserver)
    page.click(f".bar a[href$={name}]")
    page.shows("h2", f"{len(labels)} operations")
    assert [" ".join(text.split()[:2]) for text in page.texts(".operation > summary")] == labels
    page.driver.execute_script("for (const row of document.querySelectorAll('.operation')) row.open = true")
    page.until(lambda: len(page.texts(".details")) == len(labels))
    text = page.driver.execute_script("return document.body.textContent")
    assert "undefined" not in text
    assert "[object" not in text


def test_a_request_links_to_its_operation(visit, mockserver, kb):
    kb.post("/knowledge-bases", name="a")
    page = visit(mockserver)
    page.click(".request summary")
    page.click(".details a")
    page.shows(".operation[open]", "POST /v1/knowledge-bases", "inferred", "length ≤ 40", "rate_limited")
    page.find("[type=search]").send_keys("credits_exhausted")
    assert page.texts(".operation > summary code") == ["/v1/chat", "/v1/chat-messages"]


def test_it_asks_for_the_control_token(visit):
    with Sidecar("--quiet", "--control-token", "open-sesame") as server:
        page = visit(server)
        field = page.find("#token")
        assert page.texts("#wrong-token") == []
        field.send_keys("wrong\n")
        page.shows("#wrong-token", "refused")
        field.send_keys("open-sesame\n")
        page.shows("h1", "default")
        page.driver.refresh()
        page.shows("h1", "default")
        assert page.texts("#sign-in") == []
        assert "open-sesame" not in page.driver.current_url + page.driver.page_source


def test_it_says_when_the_server_has_gone(visit):
    with MockServer() as server:
        page = visit(server)
        page.shows("h1", "default")
    page.shows("#trouble", "does not answer")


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
