"""The Node helper under both test runners, and the types that TypeScript gets."""

import shutil
import subprocess

import pytest
from openapi_spec_validator import validate

from mockserver.cli import main
from mockserver.control.contract import control_contract
from mockserver.documents.yamltree import load_bundled
from mockserver.services import DEFINITIONS
from tests import control_openapi
from tests.sidecar.programs import program
from tests.support import ROOT

EXAMPLE = ROOT / "examples" / "node"

FORGETFUL_TEST = """
test("it forgets", withSandbox(({ evoai }) => evoai.fail(503, { on: "getAgent" })));
"""
TYPED_USE = """
import type { components, paths } from "./control.js";
import { withSandbox } from "./sandbox.mjs";

type Schemas = components["schemas"];
type NewAgent = paths["/sandboxes/{sandbox}/evoai/agents"]["post"]["requestBody"]["content"]["application/json"];

const agent: NewAgent = { agent: { name: "Mine", inputs: [{ variable: "city" }] } };
const data: Schemas["Fixtures"] = {
  evoai: { version: 1, workspaces: [{ name: "w", agents: [{ name: "a", conversations: [
    { user: "anna", inputs: { city: "Омск" } },
  ] }] }] },
};
const search: Schemas["Search"] = { match: { form: { user: "anna" }, headers: { accept: { $any: true } } } };
const faults: Schemas["NewFault"][] = [{ service: "evoai", error: "stream_cut" }, { service: "jevalan", error: 503 }];
// @ts-expect-error
const misspeltFault: Schemas["NewFault"] = { service: "evoai", error: "rate_limitted" };
// @ts-expect-error
const misspeltVariation: Schemas["NewVariation"] = { service: "evoai", variation: "short_page" };

withSandbox(async ({ evoai }) => {
  await evoai.fail("rate_limited", { times: 2 });
  await evoai.vary("short_pages");
  // @ts-expect-error
  await evoai.fail("rate_limitted");
  // @ts-expect-error
  await evoai.vary("short_page");
});
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, tmp_path, ignore=shutil.ignore_patterns("node_modules"), dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def tool(name):
    """`npm install --prefix examples/node` brings them."""
    return program(str(EXAMPLE / "node_modules" / ".bin" / name))


def test_the_generated_files_are_in_step_with_the_code():
    stale = [path.name for path, text in control_openapi.files().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run scripts/control-openapi"


def test_the_shipped_file_is_whole_and_valid():
    document = load_bundled(control_openapi.DOCUMENT)
    validate(document)
    assert document["paths"].keys() == control_contract(DEFINITIONS.values()).document["paths"].keys()


@pytest.mark.parametrize("runner", ["node", "vitest"])
def test_the_helper_gives_each_test_a_sandbox_and_a_verdict(project, runner, capfd):
    words = [program("node"), "--test"] if runner == "node" else [tool("vitest"), "run"]
    with (project / "client.test.mjs").open("a", encoding="utf-8") as file:
        file.write(FORGETFUL_TEST)
    assert main(["run", "--record", "usage.har", "--", *words]) == 1
    output, errors = capfd.readouterr()
    assert "getAgent never fired" in output + errors
    assert ("# pass 2" if runner == "node" else "2 passed") in output
    assert "in the sandbox" not in errors
    assert "-it-reports-a-wrong-key" in (project / "usage.har").read_text(encoding="utf-8")


def test_right_calls_compile_and_misspelt_names_do_not(project):
    subprocess.run([tool("openapi-typescript"), control_openapi.DOCUMENT, "-o", "control.d.ts"], check=True)
    (project / "use.mts").write_text(TYPED_USE, encoding="utf-8")
    options = ["--noEmit", "--strict", "--module", "nodenext", "--lib", "es2015", "--skipDefaultLibCheck"]
    result = subprocess.run([tool("tsc"), *options, "use.mts"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
