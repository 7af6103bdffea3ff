"""Threads that outlive their test. The cases run in this order."""

from contextlib import ExitStack

import pytest
from helpers import OWN_DATA, get, polling

expect = pytest.mark.expect


@pytest.fixture(scope="module")
def leaks():
    with ExitStack() as stack:
        yield stack


@pytest.mark.mockserver(evoai=OWN_DATA)
def test_leaves_a_poller_whose_key_ends_with_it(evoai, leaks):
    leaks.enter_context(polling(f"{evoai.url}/tags", evoai.kb_key))
    evoai.wait_for("listTags")


def test_the_next_is_not_accused(evoai):
    evoai.wait_for("listTags", done=True)


@expect("failed", "GET /v1/tag ", "left running by poller_cases.py::test_leaves_a_poller_whose_key_ends_with_it")
def test_the_next_answers_for_its_own_mistake(evoai):
    evoai.wait_for("listTags", done=True)
    get(evoai, "/tag")


@pytest.mark.mockserver(isolated=True)
def test_an_isolated_one_is_not_accused(mockserver_session):
    mockserver_session.evoai.wait_for("listTags")


@expect("failed", "GET /v1/knowledge-bases -> 401")
def test_a_poller_of_its_own_is_judged(evoai, leaks):
    leaks.enter_context(polling(f"{evoai.url}/knowledge-bases", "wrong"))
    evoai.wait_for("listKnowledgeBases", done=True)
