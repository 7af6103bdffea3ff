"""The plugin, through inner pytest runs."""

import pytest

from tests.support import http

PRELUDE = """
import json, urllib.request, urllib.error, pytest

def get(evoai, path, key=None):
    request = urllib.request.Request(evoai.url + path, headers={"Authorization": f"Bearer {key or evoai.kb_key}"})
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return json.load(response)

def names(evoai):
    return [base["name"] for base in get(evoai, "/knowledge-bases")["items"]]
"""
FIXTURES = "version: 1\nworkspaces: [{name: w, knowledge_keys: [k], knowledge_bases: [{name: %s}]}]"


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def run(source, *arguments):
        pytester.makepyfile(test_inner=PRELUDE + source)
        return pytester.runpytest_subprocess("-p", "mockserver", "--strict-markers", *arguments)

    return run


def test_each_test_starts_from_the_projects_or_its_own_fixtures(pytester, run_here, where, monkeypatch):
    monkeypatch.setenv("JEVALAN_TOKEN", "ignored")
    pytester.makeini("[pytest]\nmockserver_evoai_fixtures = project.yaml")
    pytester.makefile(".yaml", project=FIXTURES % "Project", special=FIXTURES % "Special")
    source = """
urls = set()

@pytest.fixture(autouse=True)
def remember(evoai):
    urls.add(evoai.url)

@pytest.mark.parametrize("again", range(2))
def test_project(mockserver, evoai, jevalan, again):
    assert (len(mockserver.journal), names(evoai), jevalan.token) == (0, ["Project"], None)
    evoai.add_knowledge_base("Left over")
    evoai.fail(500, on="listKnowledgeBases", optional=True)

@pytest.mark.mockserver(evoai="special.yaml", jevalan={"token": "t"})
def test_marker(mockserver, evoai, jevalan):
    mockserver.reset()
    assert (names(evoai), jevalan.token) == (["Special"], "t")

def test_after_the_marker(mockserver, mockserver_session, evoai, jevalan):
    assert (names(evoai), jevalan.token, urls) == (["Project"], None, {mockserver_session.evoai.url})
    mockserver.use_fixtures(evoai={})

def test_after_use_fixtures(mockserver, evoai):
    assert names(evoai) == ["Project"]
    mockserver.use_fixtures(jevalan={})
    with mockserver.new_sandbox() as other:
        assert names(evoai) == names(other.evoai) == ["Project"]

@pytest.mark.mockserver(isolated=True)
def test_isolated(evoai):
    assert (names(evoai), len(urls)) == (["Project"], 2)
"""
    before = where and http().get(f"{where[1]}/sandboxes").json()["sandboxes"]
    run_here(PRELUDE + source, *where).assert_outcomes(passed=6)
    assert not where or http().get(f"{where[1]}/sandboxes").json()["sandboxes"] == before


def test_no_silent_greens_and_a_failure_shows_its_requests(run_here, where):
    source = """
def test_fault(evoai):
    evoai.fail("rate_limited", on="POST /v1/chat", times=1)

def test_answer(jevalan):
    jevalan.answer("destructive", 0.9)

def test_wrong_key(evoai):
    assert "items" in get(evoai, "/tags", evoai.agent_key)

@pytest.mark.mockserver(isolate=True)
def test_marker(evoai):
    pass
"""
    result = run_here(PRELUDE + source, *where)
    result.assert_outcomes(failed=3, errors=1)
    result.stdout.fnmatch_lines(
        [
            'mockserver: the marker has no option "isolate"; did you mean "isolated"?',
            'mockserver: the fault "rate_limited" on POST /v1/chat never fired; *',
            "mockserver: *destructive*",
            "*- mockserver requests -*",
            "#1 evoai   GET /v1/tags -> 401 invalid_api_key: this route needs a knowledge key, but*",
        ]
    )


def test_a_crash_in_the_fake_fails_the_test_even_from_a_fixtures_teardown(run):
    source = """
from mockserver.services.evoai.service import HANDLERS
HANDLERS["listTags"] = None

@pytest.fixture
def client(evoai):
    yield
    get(evoai, "/tags")

def test_crash(evoai):
    get(evoai, "/tags")

def test_late_crash(client):
    pass
"""
    result = run(source)
    result.assert_outcomes(failed=1, passed=1, errors=1)
    result.stdout.fnmatch_lines(["*mockserver crashed on GET /v1/tags*"])


def test_a_crash_outlives_a_reset_and_is_blamed_on_no_later_test(run):
    source = """
from mockserver.services.evoai.service import HANDLERS
HANDLERS["listTags"] = None

def test_resets(mockserver, evoai):
    get(evoai, "/tags")
    mockserver.reset()

def test_fails_by_itself(evoai):
    assert "items" in get(evoai, "/tags")

def test_innocent(evoai):
    pass
"""
    result = run(source)
    result.assert_outcomes(failed=2, passed=1)
    result.stdout.fnmatch_lines(["*_ test_resets _*", "*mockserver crashed on GET /v1/tags*", "*_ test_fails_by*"])


def test_bad_project_fixtures_are_named_without_a_traceback(pytester, run_here):
    pytester.makeini("[pytest]\nmockserver_evoai_fixtures = bad.yaml")
    pytester.makefile(".yaml", bad="version: 1\nworkspace: []")
    result = run_here("def test_any(evoai): pass")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(['mockserver: *bad.yaml:2: unknown key "workspace"*'])
    result.stdout.no_fnmatch_line("*document.py*")


def test_coverage_is_gathered_from_all_workers(run):
    source = """
def test_success(evoai):
    get(evoai, "/tags")

@pytest.mark.mockserver(isolated=True)
def test_error(evoai):
    evoai.expect_refusal(401)
    get(evoai, "/tags", "wrong")
"""
    result = run(source, "--mockserver-coverage", "-p", "xdist", "-n", "2")
    expected = [
        "evoai: 1 of 36 operations, 1 of * documented errors",
        "  GET /v1/tags",
        "    met:   success, invalid_api_key",
    ]
    result.stdout.fnmatch_lines(
        [*expected, "    never: invalid_request, internal_error", "  never called:"], consecutive=True
    )


def test_a_run_that_uses_no_fixture_imports_nothing_heavy(run):
    source = """
import sys

def test_imports():
    loaded = {name for name in sys.modules if name.startswith(("mockserver", "uvicorn", "yaml", "orjson"))}
    plugin = ("pytest_plugin", "running", "lifecycle", "errors", "exploring")
    light = (*plugin, "settings", "bundled", "services", "evoai", "jevalan", "definition")
    assert {name for name in loaded if not name.endswith(light)} == {"mockserver"}
"""
    run(source).assert_outcomes(passed=1)


def test_a_test_that_uses_only_a_wider_fixture_is_reset_and_verified(run_here):
    source = """
@pytest.fixture(scope="module")
def wide(mockserver_session):
    return mockserver_session.evoai

@pytest.fixture
def arranged(wide):
    wide.add_knowledge_base("Mine")

def test_unfired(wide):
    wide.fail(503, on="listKnowledgeBases", times=1)

@pytest.mark.mockserver(evoai={"workspaces": [{"name": "w", "knowledge_keys": ["k"]}]})
def test_next(arranged, wide):
    assert names(wide) == ["Mine"]
"""
    result = run_here(PRELUDE + source)
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["*never fired*", "FAILED*test_unfired*"])


@pytest.mark.parametrize(
    ("marker", "arguments", "message"),
    [("", ["--mockserver-url="], '"" is not a URL'), ("evoai=5", [], "expected a dict or a file's path")],
)
def test_an_empty_url_or_a_bad_marker_is_an_error(run_here, marker, arguments, message):
    result = run_here(f"import pytest\n@pytest.mark.mockserver({marker})\ndef test(evoai): pass", *arguments)
    result.assert_outcomes(errors=1)
    assert message in result.stdout.str()
