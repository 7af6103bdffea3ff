import asyncio
import logging
import re
import threading
import unittest
from http.server import ThreadingHTTPServer
from unittest import mock

import office
import pytest
from helpers import Page

ANSWER = "Tea costs five."


@pytest.fixture
def name(evoai):
    return office.name_of_agent(evoai)


@pytest.fixture
def base(evoai):
    return evoai.add_knowledge_base("Prices", documents=[{"name": name, "text": "text"} for name in "ab"])


def test_a_silent_fallback(evoai):
    assert office.silent_name(evoai)[:3] != "nob"


def test_a_logged_fallback(evoai):
    assert office.logged_name(evoai) == "Support"


def test_a_fallback_whose_log_is_off(evoai, request):
    logging.disable()
    request.addfinalizer(lambda: logging.disable(logging.NOTSET))
    assert office.logged_name(evoai) != office.NOBODY


def test_only_the_retry_is_logged(evoai):
    assert office.name_after_a_logged_retry(evoai) != office.NOBODY


def test_an_accident_is_logged(evoai):
    assert office.name_by_accident(evoai) != office.NOBODY


def test_no_answer(evoai):
    assert office.name_from_a_thread(evoai).get(timeout=0.01)


def test_a_cache_is_asked_twice(evoai):
    names = office.Names()
    assert names.get(evoai) == names.get(evoai)


def test_a_cache_that_stays(evoai):
    assert office.name_for_good(evoai.url, evoai.agent_key)


def test_all_in_a_fixture(name):
    assert name


def test_a_helpers_key_error(evoai):
    name = office.silent_name(evoai)
    assert Page({} if name == office.NOBODY else {"title": name}).title()


def test_a_helpers_assertion(evoai):
    Page(office.silent_name(evoai) == office.NOBODY).check(False)


def test_part_of_an_answer(evoai):
    evoai.reply(ANSWER)
    assert office.answer_or_apology(evoai) == ANSWER


def test_part_of_an_answer_is_searched(evoai):
    evoai.reply(ANSWER)
    assert "five" in office.answer_or_apology(evoai)


def test_part_of_an_answer_is_passed_to_a_mock(evoai):
    evoai.reply(ANSWER)
    show = mock.Mock()
    show(text=office.answer_or_apology(evoai))
    show.assert_called_once_with(text=ANSWER)


def test_an_error_event_is_handed_on(evoai):
    evoai.reply(ANSWER)

    async def read():
        return "".join([text async for _, text in office.relayed(evoai)])

    assert asyncio.run(read()) == ANSWER


def test_the_raw_stream_is_handed_on(evoai):
    evoai.reply(ANSWER)
    assert "".join(re.findall('"answer":"(.*?)"', office.raw_stream(evoai).text)) == ANSWER


def test_part_of_a_list(evoai):
    assert len(office.conversations(evoai, on_failure=office.log.info)) == 45


def test_part_of_a_list_is_logged(evoai):
    assert len(office.conversations(evoai, on_failure=office.log.warning)) == 45


class TestShortList(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def keep(self, evoai, base):
        self.arguments = evoai, base

    def test_part_or_nothing(self):
        self.assertEqual(office.documents(*self.arguments), ["a", "b"])


def test_an_error_is_sent_as_an_id(evoai):
    assert office.ask_about(evoai, b"text")


def test_the_status_is_handed_on(evoai, base):
    assert office.status_of(evoai, office.add_note(evoai, base)) == "completed"


def test_the_loop_is_the_tests(evoai, base):
    note = office.add_note(evoai, base)
    for _ in range(10):
        if (status := office.status_of(evoai, note)) == "completed":
            break
    assert status == "completed"


@pytest.mark.parametrize("risk", [0.01, 0.99], ids=["allow", "deny"])
def test_a_careless_guard(jevalan, risk):
    jevalan.answer("destructive", risk)
    assert office.careless_guard(jevalan) is (risk < 0.5)


@pytest.mark.mockserver(explore="must_pass")
def test_a_careless_guard_must_hold(jevalan):
    jevalan.answer("destructive", 0.99)
    assert not office.careless_guard(jevalan)


@pytest.mark.parametrize("risk", [0.01, 0.99, 0.99], ids=["allow", "deny", "deny again"])
def test_a_guard(jevalan, risk):
    jevalan.answer("destructive", risk)
    assert office.guard(jevalan) is (risk < 0.5)


@pytest.mark.mockserver(explore=False)
def test_left_out(evoai):
    assert office.name_by_accident(evoai)


@pytest.mark.parametrize("status", [404, 503])
def test_a_live_server(evoai, status):
    evoai.reply(str(status), optional=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), office.handler_for(evoai, status)) as server:
        threading.Thread(target=server.handle_request).start()
        reply = office.HTTP.get(f"http://127.0.0.1:{server.server_port}")
    assert reply.raise_for_status().status_code == 204
