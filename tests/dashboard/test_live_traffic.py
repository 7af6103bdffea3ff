"""Position, focus and clicks while requests arrive. Each test sends them at the worst moment."""

import pytest
from selenium.webdriver.common.keys import Keys

from tests.support import Caller


def send(kb, count):
    for _ in range(count):
        kb.get("/tags")


def middle(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("width", [1200, 375])
def test_an_opened_row_stays_open_and_in_place(visit, mockserver, evoai, kb, agent, width):
    agent.chat("the one being read")
    send(kb, 2)
    page = visit(mockserver, width=width)
    page.click(".request:last-child summary")
    page.shows(".sent", "the one being read")
    page.mouse("Moved", 0, 0)
    place = page.box(".request[open]")

    send(kb, 100)
    kb.request("GET", "/a-mistake-that-changes-the-verdict")
    evoai.fail(503, on="getAgent")
    page.shows(".news", "101 newer requests")
    page.shows(".verdict", "2 problems")
    assert page.box(".request[open]") == place

    with pytest.raises(AssertionError):
        mockserver.verify()
    mockserver.reset()
    kb.get("/knowledge-bases")
    page.shows(".news", "was reset")
    page.shows(".sent", "the one being read")
    assert page.box(".request[open]") == place
    page.click(".news")
    page.until(lambda: page.texts(".target") == ["/v1/knowledge-bases"])
    assert page.texts(".details") == []


def test_a_row_that_grows_does_not_move_the_opened_one(visit, mockserver, evoai, kb, agent):
    kb.get("/tags")
    evoai.fail("stream_stall", on="POST /v1/chat", after_frames=1, times=1)
    with agent.stream() as frames:
        next(frames)
        page = visit(mockserver, width=320)
        page.click(".request:last-child summary")
        page.shows(".reply", "200")
        place, height = page.box(".request[open]"), page.box(".request")["height"]
        evoai.disconnect()
        page.shows(".outcome", "cut")
    assert page.box(".request")["height"] > height
    assert page.box(".request[open]")["y"] == pytest.approx(place["y"], abs=1)


def test_a_scrolled_list_holds_still_until_the_reader_is_back_at_its_top(visit, mockserver, kb):
    send(kb, 40)
    page = visit(mockserver)
    page.find(".request")
    page.run("scrollTo(0, 700)")
    send(kb, 2)
    page.shows(".news", "2 newer requests")
    assert (page.texts(".number")[0], page.run("return scrollY")) == ("#40", 700)
    page.run("scrollTo(0, 0)")
    page.lists(*range(42, 0, -1))


def test_a_click_opens_the_row_that_it_was_aimed_at(visit, mockserver, kb):
    send(kb, 2)
    page = visit(mockserver)
    aim = middle(page.box(".request summary"))
    for event in ("Moved", "Pressed", "Released"):
        page.mouse(event, *aim)
        send(kb, 1)
        page.refreshed()
    assert page.texts(".request[open] .number") == ["#2"]


def test_a_focused_row_keeps_its_focus_and_place(visit, mockserver, kb):
    send(kb, 1)
    page = visit(mockserver)
    row = page.find(".request summary")
    page.find("[type=checkbox]").send_keys(Keys.TAB)
    send(kb, 1)
    page.shows(".news", "1 newer request")
    assert page.driver.switch_to.active_element == row
    row.send_keys(Keys.ENTER)
    page.shows(".request[open]", "#1", "listTags")


def test_the_focus_never_hides_under_the_bars(visit, mockserver, kb):
    send(kb, 40)
    page = visit(mockserver)
    page.run("arguments[0].focus(); arguments[0].scrollIntoView()", page.find(".request:nth-child(20) summary"))
    for _ in range(3):
        page.driver.switch_to.active_element.send_keys(Keys.SHIFT, Keys.TAB)
        assert page.box(":focus")["top"] >= page.box(".tools")["bottom"]


@pytest.mark.parametrize("width", [1200, 375])
def test_a_click_on_a_busy_sandbox_opens_it(visit, mockserver, width):
    early = mockserver.new_sandbox("early")
    with mockserver.new_sandbox("busy") as busy:
        page = visit(mockserver, "#/sandbox/early", width)
        page.shows("h1", "early")
        page.run("arguments[0].scrollIntoView({block: 'nearest'})", page.find("a[href$=busy]"))
        aim = middle(page.box("a[href$=busy]"))
        for event in ("Moved", "Pressed", "Released"):
            page.mouse(event, *aim)
            send(Caller(busy.evoai.url, busy.evoai.kb_key), 1)
            if event == "Moved":
                early.remove()
            page.refreshed()
        assert page.texts("h1") == ["busy"]


def test_a_sandboxs_link_keeps_the_focus(visit, mockserver):
    with mockserver.new_sandbox("busy") as busy:
        page = visit(mockserver)
        link = page.find("a[href$=busy]")
        page.run("arguments[0].focus()", link)
        send(Caller(busy.evoai.url, busy.evoai.kb_key), 3)
        page.shows("a[href$=busy]", "3 requests")
        page.driver.switch_to.active_element.send_keys(Keys.ENTER)
        page.lists(3, 2, 1)
        assert page.driver.switch_to.active_element == link


def test_a_pause_keeps_what_a_reset_would_clear(visit, mockserver, kb):
    kb.get("/tags")
    page = visit(mockserver)
    page.lists(1)
    page.click(".pause")
    page.refreshed()
    mockserver.reset()
    page.refreshed()
    page.click(".request summary")
    page.shows(".reply", "Поддержка")
    page.click(".request summary")
    search = page.find(".tools [type=search]")
    for keys, numbers in [("поддержка", [1]), (" nothing", []), (Keys.ESCAPE, [1])]:
        search.send_keys(keys)
        page.refreshed()
        page.lists(*numbers)
    page.click(".pause")
    page.shows(".footer", "No requests")


def test_going_back_and_a_shared_address_give_the_same_view(visit, mockserver):
    with mockserver.new_sandbox("job") as job:
        kb = Caller(job.evoai.url, job.evoai.kb_key)
        send(kb, 30)
        kb.get("/knowledge-bases")
        page = visit(mockserver, "#/sandbox/job")
        page.find(".tools [type=search]").send_keys("listtags")
        page.lists(*range(30, 0, -1))
        page.click(".request:nth-child(25) summary")
        page.shows(".sent", "listTags")
        page.run("document.querySelector('.request[open]').scrollIntoView()")
        place, address = page.box(".request[open]"), page.driver.current_url

        page.click(".sent a")
        page.shows(".operation[open] .curl", f"{job.evoai.url}/tags")
        send(kb, 100)
        page.driver.back()
        page.shows(".news", "100 newer")
        assert (page.box(".request[open]"), page.driver.current_url) == (place, address)

        page.driver.refresh()
        page.shows(".request[open]", "#6", "Поддержка")
        assert 0 < page.box(".request[open]")["y"] < 800
        assert (page.texts("h1"), page.find(".tools [type=search]").get_property("value")) == (["job"], "listtags")

        job.reset()
        send(kb, 6)
        page.driver.refresh()
        page.shows(".notice", "#6 went when the sandbox was reset")
        assert page.texts(".details") == []
