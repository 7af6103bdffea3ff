"""Tests that share what a rerun would spoil."""

import office
import pytest


@pytest.fixture(scope="module")
def rows():
    return []


@pytest.fixture(scope="module")
def wide_name(mockserver_session):
    return office.name_of_agent(mockserver_session.evoai)


def test_a_row_is_added(evoai, rows):
    rows.append(office.silent_name(evoai) == office.NOBODY)
    assert rows == [False]


def test_no_rerun_has_added_one(rows):
    assert len(rows) <= 1


@pytest.mark.parametrize("case", ["first", "second"])
def test_a_shared_breaker(evoai, case):
    evoai.reply(case, optional=True)
    assert office.Breaker.name(evoai)


def test_all_in_a_wide_fixture(wide_name):
    assert wide_name
