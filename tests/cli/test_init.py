import json
import shlex

import jsonschema_rs
import pytest
import yaml

from mockserver import MockServer
from mockserver.cli import main


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_copies_serve_what_the_bundled_fixtures_do(tmp_path, mockserver):
    folder = tmp_path / "new" / "fixtures"
    assert main(["init", str(folder)]) == 0
    with MockServer(evoai_fixtures=folder / "evoai.yaml", jevalan_fixtures=folder / "jevalan.yaml") as server:
        copied, bundled = server.snapshot(), mockserver.snapshot()
    assert copied["jevalan"]["flows"]
    assert copied["jevalan"] == bundled["jevalan"]
    assert copied["evoai"]["workspaces"][0] == bundled["evoai"]["workspaces"][0]


def test_the_check_command_that_it_prints_passes(tmp_path, capsys):
    main(["init", str(tmp_path / "my fixtures")])
    program, *arguments = shlex.split(capsys.readouterr().out.splitlines()[1])
    assert (program, main(arguments)) == ("mockserver", 0)
    assert capsys.readouterr().out.count(": ok\n") == 2


@pytest.mark.parametrize(
    ("service", "mistake"), [("evoai", {"workspaces": [{"nme": "a"}]}), ("jevalan", {"answers": [{"answer": 1}]})]
)
def test_each_copy_names_a_schema_that_takes_it_and_refuses_a_mistake(tmp_path, service, mistake):
    main(["init", str(tmp_path)])
    text = (tmp_path / f"{service}.yaml").read_text(encoding="utf-8")
    name = text.splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    validator = jsonschema_rs.validator_for(json.loads((tmp_path / name).read_bytes()))
    validator.validate(yaml.safe_load(text))
    assert not validator.is_valid(yaml.safe_load(text) | mistake)


@pytest.mark.parametrize("name", ["evoai.yaml", "jevalan/signals/spam.yaml", "schemas/jevalan-fixtures.json"])
def test_one_file_in_the_way_stops_everything(tmp_path, capsys, name):
    mine = tmp_path / name
    mine.parent.mkdir(parents=True, exist_ok=True)
    mine.write_bytes(b"mine")
    assert main(["init", str(tmp_path)]) == 2
    assert f"{mine} exists" in capsys.readouterr().err
    assert contents(tmp_path) == {mine: b"mine"}


def test_it_does_not_write_through_a_dangling_link(tmp_path):
    (tmp_path / "jevalan.yaml").symlink_to(tmp_path / "elsewhere")
    assert main(["init", str(tmp_path)]) == 2
    assert contents(tmp_path) == {}


def test_a_file_where_a_folder_is_needed(tmp_path, capsys):
    (tmp_path / "schemas").write_bytes(b"mine")
    assert main(["init", str(tmp_path)]) == 2
    assert f"cannot write {tmp_path / 'schemas'}" in capsys.readouterr().err
    assert contents(tmp_path) == {tmp_path / "schemas": b"mine"}
