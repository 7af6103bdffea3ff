"""What stops a run, what is said at its start, and the company that the plugin runs in."""

import os

import pytest

from tests.pytest_plugin.inner import run_pytest
from tests.support import ROOT, Sidecar

INVALID = 'version: 1\nflows:\n  half-written: "start: nowhere"\n'
DECLARED = INVALID + "allow_invalid: {flows: [half-written]}\n"


def run(folder, source, *arguments):
    (folder / "test_inner.py").write_text(f"import pytest\n{source}")
    return run_pytest(folder, *arguments)


def test_an_invalid_flow_in_the_projects_fixtures_stops_the_run(pytester, run_here, where):
    pytester.makefile(".yaml", jevalan=INVALID)
    pytester.makeini("[pytest]\nmockserver_jevalan_fixtures = jevalan.yaml")
    result = run_here("def test_one(evoai): pass\ndef test_never_run(): pass", *where)
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["mockserver: *jevalan.yaml:3*allow_invalid*"])


def test_an_invalid_flow_of_a_sidecar_stops_the_run_unless_the_project_has_its_own(pytester, run_here):
    pytester.makefile(".yaml", invalid=INVALID, declared=DECLARED)
    source = "def test_one(evoai): pass\ndef test_two(): pass"
    with Sidecar("--quiet", "--jevalan-fixtures", pytester.path / "invalid.yaml") as sidecar:
        where = ["--mockserver-url", sidecar.control_url]
        result = run_here(source, *where)
        result.assert_outcomes(errors=1)
        result.stdout.fnmatch_lines(["mockserver: in the fixtures that * was started with:", "*half-written*"])
        run_here(source, *where, "-o", "mockserver_jevalan_fixtures=declared.yaml").assert_outcomes(passed=2)


@pytest.mark.parametrize("marker", ['"invalid.yaml"', '{"flows": {"half-written": "start: nowhere"}}'])
def test_an_invalid_flow_in_a_marker_stops_the_run_unless_it_is_declared(pytester, run_here, where, marker):
    pytester.makefile(".yaml", invalid=INVALID, declared=DECLARED)
    pytester.makeini("[pytest]\nmockserver_jevalan_fixtures = declared.yaml")
    source = f"""
import pytest

def test_project(jevalan): pass

@pytest.mark.mockserver(jevalan="declared.yaml")
def test_declared(jevalan): pass

@pytest.mark.mockserver(jevalan={marker})
def test_undeclared(jevalan): pass

def test_never_run(): pass
"""
    result = run_here(source, *where)
    result.assert_outcomes(passed=2, errors=1)
    result.stdout.fnmatch_lines(["mockserver: *half-written*"])


def test_the_bundled_flows_are_not_parsed_at_the_start(tmp_path):
    result = run(tmp_path, "import sys\ndef test(evoai, jevalan): assert 'cel' not in sys.modules")
    assert result.returncode == 0, result.stdout


def test_notices_appear_once_under_xdist(tmp_path):
    (tmp_path / "conftest.py").write_text(
        "from mockserver.services.jevalan.service import JevalanService\nJevalanService.notices = ['A notice.']"
    )
    (tmp_path / "jevalan.yaml").write_text("version: 1")  # only a service that is given a file has notices
    source = "@pytest.mark.parametrize('again', range(4))\ndef test(evoai, again): pass"
    result = run(tmp_path, source, "-p", "xdist", "-n", "2", "-o", "mockserver_jevalan_fixtures=jevalan.yaml")
    assert result.stdout.count("\nA notice.\n") == 1, result.stdout


@pytest.mark.parametrize(("ini", "summary"), [("", "1 passed, 1 error"), ("mockserver_env = A=b", "ERROR: ")])
def test_an_old_pytest_gets_one_line(tmp_path, ini, summary):
    (tmp_path / "sitecustomize.py").write_text("import pytest\npytest.__version__ = '7.4.4'")
    (tmp_path / "pytest.ini").write_text(f"[pytest]\n{ini}")
    (tmp_path / "test_inner.py").write_text("def test_other(): pass\ndef test_ours(evoai): pass")
    output = run_pytest(tmp_path, env={"PYTHONPATH": os.pathsep.join(map(str, [tmp_path, ROOT]))}).stdout
    assert "mockserver needs pytest 8 or newer, and this is 7.4.4; upgrade pytest\n" in output
    assert summary in output


def test_the_transport_works_where_sockets_are_forbidden(tmp_path):
    source = """
import httpx

@pytest.fixture(scope="module")
def seeded(mockserver_session):
    mockserver_session.evoai.add_knowledge_base("Seeded")

@pytest.mark.parametrize("own", [False, pytest.param(True, marks=pytest.mark.mockserver(isolated=True))])
def test_transport(mockserver, evoai, seeded, own):
    headers = {"Authorization": f"Bearer {evoai.kb_key}"}
    with httpx.Client(transport=mockserver.transport(httpx), headers=headers) as api:
        assert api.get(f"{evoai.url}/knowledge-bases?keyword=Seeded").json()["total"] == 1
"""
    result = run(tmp_path, source, "-p", "pytest_socket", "--disable-socket")
    assert "= 2 passed in " in result.stdout, result.stdout


def test_the_example_application(where):
    plugins = ["-p", "randomly", "--randomly-seed=1"] if where else []
    result = run_pytest(ROOT / "examples/app", *where, *plugins)
    assert result.returncode == 0, result.stdout
