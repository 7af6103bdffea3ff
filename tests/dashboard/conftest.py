"""The dashboard, in one headless Chromium."""

import os

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.sidecar.programs import program
from tests.support import DEADLINE

FLAGS = "--headless --disable-background-networking --disable-component-update --disable-sync --no-first-run"
# The page rests between refreshes until a test waits for something. Its clock stands still, and what it copies is kept.
PROBES = """
var rests = 0, endRest = () => {}, copied = null;
const later = setTimeout;
setTimeout = (call, ms) => (ms === 1000 ? (rests++, (endRest = call)) : later(call, ms));
performance.now = () => 0;
addEventListener("copy", (event) => (copied = event.clipboardData.getData("text/plain")));
"""


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def until(self, condition):
        wait = WebDriverWait(self.driver, DEADLINE, 0.05, [StaleElementReferenceException])
        try:
            return wait.until(lambda _: condition() or self.run("endRest()"))
        except TimeoutException:
            pytest.fail(f"the page stayed as:\n{self.run('return document.body.innerText')[:3000]}")

    def texts(self, selector):
        """Of the elements that can be seen."""
        script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return [" ".join(text.split()) for text in self.run(f"{script}.map(e => e.innerText)", selector)]

    def shows(self, selector, *words):
        self.until(lambda: any(all(word in text for word in words) for text in self.texts(selector)))

    def lists(self, *numbers):
        self.until(lambda: self.texts(".number") == [f"#{number}" for number in numbers])

    def find(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].find(e => e.checkVisibility())"
        return self.until(lambda: self.run(script, selector))

    def click(self, selector):
        self.until(lambda: self.find(selector).click() or True)

    def follow(self, text):
        self.until(lambda: self.driver.find_elements(By.PARTIAL_LINK_TEXT, text))[0].click()

    def box(self, selector):
        """Where it is in the window."""
        return self.run("return arguments[0].getBoundingClientRect().toJSON()", self.find(selector))

    def mouse(self, event, x, y):
        button = {} if event == "Moved" else {"button": "left", "clickCount": 1}
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": f"mouse{event}", "x": x, "y": y, **button})

    def refreshed(self):
        """Waits for a whole refresh that began after now."""
        rests = self.run("return rests")
        self.until(lambda: self.run("return rests") >= rests + 2)

    def resize(self, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)


@pytest.fixture(scope="session")
def driver():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in (*FLAGS.split(), "--no-proxy-server", *["--no-sandbox"] * (os.name == "posix" and os.geteuid() == 0)):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as chrome:
        chrome.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": PROBES})
        yield chrome


@pytest.fixture
def visit(driver):
    page = Page(driver)

    def open_page(server, place="", width=1200):
        page.resize(width)
        driver.get(f"{server.control_url}/{place}")
        return page

    yield open_page
    page.mouse("Moved", 0, 0)
    driver.get("about:blank")
    # Exceptions and breaches of the content security policy.
    assert [entry for entry in driver.get_log("browser") if entry["source"] != "network"] == []
