"""`mockserver_env`. The cases may run in any order."""

import json
import os
import subprocess
import sys
import unittest

import pytest
import settings
from helpers import OWN_DATA, send


def names():
    return {base["name"] for base in send(f"{settings.URL}/knowledge-bases?limit=100", settings.KEY)["items"]}


def test_the_variables_lead_to_this_process_s_fake(evoai, jevalan):
    assert (evoai.url, evoai.kb_key) == (settings.URL, settings.KEY)
    assert json.loads(os.environ["JEVALAN"]) == {"url": jevalan.url, "token": "", "template": "{id}"}


def test_a_child_process_inherits_them(evoai):
    program = "import os; print(os.environ['EVOAI_URL'])"
    assert subprocess.check_output([sys.executable, "-S", "-c", program], text=True).strip() == evoai.url


@pytest.mark.parametrize("again", range(2))
def test_a_test_that_names_no_fixture_is_reset(again):
    assert names() & {"At import", "Class", "Left over"} == {"At import"}
    send(f"{settings.URL}/knowledge-bases", settings.KEY, {"name": "Left over"})


@pytest.mark.expect("failed", "GET /v1/tag ")
def test_a_test_that_names_no_fixture_is_verified():
    send(f"{settings.URL}/tag", settings.KEY)


@pytest.mark.mockserver(isolated=True)
def test_an_isolated_test_sees_its_own_urls(evoai):
    assert os.environ["EVOAI_URL"] == evoai.url != settings.URL


@pytest.mark.mockserver(evoai=OWN_DATA)
def test_a_marked_test_sees_its_own_keys():
    assert os.environ["EVOAI_KEY"] == "own-key"


@pytest.mark.parametrize("again", range(2))
def test_any_other_sees_the_shared_ones(again):
    assert (os.environ["EVOAI_URL"], os.environ["EVOAI_KEY"]) == (settings.URL, settings.KEY)


class TestSetUpClass(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        send(f"{settings.URL}/knowledge-bases", settings.KEY, {"name": "Class"})

    @classmethod
    def tearDownClass(cls):
        assert "Class" in names()

    def test_its_data_is_kept(self):
        assert "Class" in names()
