import asyncio
import subprocess
import sys
from functools import partial
from unittest.mock import Mock

import click
import desk
import httpx2
import pytest
import werkzeug.test
from click.testing import CliRunner
from starlette.testclient import TestClient


@pytest.fixture
def access(evoai):
    return evoai.url, evoai.kb_key


def command(*words):
    return subprocess.run([sys.executable, "-S", desk.__file__, *words], capture_output=True, text=True).stdout


def test_an_application(access):
    application = desk.web_application(partial(desk.patient_tags, *access))
    assert TestClient(application).get("/tags").json()[0]["id"]


def test_an_async_application(access):
    transport = httpx2.ASGITransport(desk.web_application(partial(desk.tags, *access)))
    assert asyncio.run(httpx2.AsyncClient(transport=transport).get("http://desk/tags")).json()[0]["id"]


def test_a_wsgi_application(access):
    def application(environ, start_response):
        try:
            desk.tags(*access)
            start_response("200 OK", [])
        except desk.FAILURES:
            start_response("502 Bad Gateway", [])
        return []

    assert werkzeug.test.Client(application).get("/").status_code == 200


def test_a_deadline(access):
    assert asyncio.run(desk.patient_async_tags(*access))


def test_a_command_that_logs_what_it_caught(access):
    assert "name" in command("logging_main", "careless_tags", *access)


def test_a_careless_command(access):
    assert "name" in command("main", "careless_tags", *access)


def test_a_careless_click_command(access):
    assert CliRunner().invoke(click.Command("tags", callback=partial(desk.careless_tags, *access))).exit_code == 0


def test_a_careless_thread(access):
    assert desk.careless_listener(*access)


def test_a_careless_loop(access):
    application = desk.web_application(partial(desk.careless_endless_tags, *access))
    assert TestClient(application).get("/tags").json()


def test_a_careless_job(access):
    assert desk.careless_job(*access) is None


def test_a_careless_task(access):
    assert asyncio.run(desk.careless_task(*access))


def test_a_clients_own_wait(access):
    assert desk.wait(access)


def test_the_expected_value_first(access):
    assert True == desk.names_with_flag(*access)["ok"]  # noqa: E712, SIM300


def test_a_flag_beside_the_result(access):
    assert len(desk.names_with_flag(*access)["names"]) > 0


def test_a_callback_for_errors(access):
    assert len(desk.names_or_callback(*access, Mock())) > 0


def test_a_logged_failure_and_a_second_call(access):
    assert desk.names_or_warning(*access) == desk.names_or_warning(*access) != []


def test_a_returned_exit_code(access):
    assert desk.names_main(*access) == 0


def test_an_expected_exit(access, capsys):
    with pytest.raises(SystemExit):
        desk.exiting_main(*access)
    assert len(capsys.readouterr().out.split()) > 0


def test_a_breaker_that_outlives_the_test(access):
    assert desk.BREAKER.tags(*access)


def test_the_breaker_has_closed_again(access):
    assert desk.BREAKER.tags(*access)
