"""The wheel, used from outside the checkout."""

import subprocess
import sys
import zipfile

from tests.support import ROOT, Caller, Sidecar, environment

USERS_TEST = """
import mockserver as package

def test_from_the_wheel(evoai, jevalan):
    assert "site" in package.__file__
    assert evoai.kb_key == "evo_kb_test"
    jevalan.remove_flow("ticket-triage")
"""


def test_the_wheel_holds_all_that_the_server_and_the_fixtures_need(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = set(wheel.namelist())
    data = {
        file.relative_to(ROOT).as_posix()
        for folder in ("contracts", "fixtures")
        for file in (ROOT / folder).rglob("*.*")
    }
    assert names >= {f"mockserver/bundled/{name}" for name in data}
    assert names >= {"mockserver/py.typed", "mockserver/control/dashboard/index.html"}
    assert {name.split("/")[0] for name in names} == {"mockserver", "contract_mockserver-0.1.0.dist-info"}

    path = {"PYTHONPATH": str(tmp_path / "site")}
    with Sidecar("--quiet", env=path, cwd=tmp_path) as sidecar:
        assert Caller(sidecar.evoai_url, "evo_kb_test").get("/knowledge-bases")["total"] == 25
    (tmp_path / "test_user.py").write_text(USERS_TEST)
    variables = environment(**path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    subprocess.run([sys.executable, "-m", "pytest", "-p", "mockserver"], cwd=tmp_path, env=variables, check=True)
