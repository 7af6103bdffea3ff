import json
from pathlib import Path

import pytest

from mockserver.cli import main

FLOW = """\
start: urgent
nodes:
  urgent:
    type: rule
    when: input.urgent
    out: {"true": done, "false": later}
  later:
    type: rule
    when: input.later
    out: {"true": done, "false": nowhere}
outputs:
  done: {outcome: ok}
"""


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Writes the files, checks the first unless told otherwise, and gives the exit code and the lines printed."""
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return main(["check", *(arguments or list(files)[:1])]), capsys.readouterr().out.splitlines()

    return run


def places(lines):
    return sorted(line.partition(": ")[0] for line in lines[:-1])


def test_each_problem_has_its_file_line_and_fix(check):
    text = "version: 1\nworkspaces:\n  - name: a\n    agents:\n      - api_enable: true\n        name: b\n  - {}\n"
    assert check({"mine.yaml": text}) == (
        1,
        [
            'mine.yaml:5: workspaces[0].agents[0]: unknown key "api_enable"; did you mean "api_enabled"?',
            'mine.yaml:7: workspaces[1]: missing key "name"; add it',
            "mine.yaml, read as EvoAI fixtures: 2 problems",
        ],
    )


@pytest.mark.parametrize(
    "text",
    [
        "version: 1\nworkspaces:\n  - {name: a, knowledge_keys: [same]}\n  - {name: b, knowledge_keys: [same]}\n",
        "version: 1\ndaemon: {backends: {ollama: {url: 'http://localhost'}}}\ndown:\n  - olama\n",
    ],
)
def test_what_a_schema_cannot_see(check, text):
    status, lines = check({"mine.yaml": text})
    assert (status, places(lines)) == (1, ["mine.yaml:4"])


def test_a_good_file_after_a_bad_one_is_checked_and_does_not_hide_it(check):
    status, lines = check({"a.yaml": "version: 2", "b.yaml": "version: 1\ntoken: t"}, "a.yaml", "b.yaml")
    assert (status, lines[-1]) == (1, "b.yaml, read as Jevalan fixtures: ok")


@pytest.mark.parametrize(
    ("text", "fix"), [("workspace: []", "workspaces"), ("anwsers: []", "answers"), ("clok: {}", "clock")]
)
def test_a_misspelt_key_still_tells_the_kind(check, text, fix):
    status, lines = check({"mine.yaml": f"version: 1\n{text}"})
    assert status == 1
    assert f'did you mean "{fix}"?' in "".join(lines)


def test_the_name_or_the_flag_overrules_the_keys(check):
    jevalans = "version: 1\ntoken: t"
    assert check({"evoai.yaml": jevalans})[0] == 1
    assert check({"mine.yaml": jevalans}, "--as", "evoai", "mine.yaml")[0] == 1
    assert check({}, "--as", "jevalan", "evoai.yaml")[0] == 0


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.yaml", "version: 1\nworkspaces:\n\t- name: a", 3),
        ("a.yaml", "version: 1\n# Привет".encode("cp1251"), 2),
        ("a.yaml", "version: 1\n[a]: b", 2),
        ("a.yaml", "- a list", 1),
        ("a.json", '{"version":\n}', 2),
        ("a.json", "5", 1),
    ],
)
def test_a_file_that_is_no_document(check, name, text, line):
    status, lines = check({name: text})
    assert (status, places(lines)) == (1, [f"{name}:{line}"])


def test_an_empty_file_is_not_ok(check):
    status, lines = check({"a.yaml": ""})
    assert status == 1
    assert 'missing key "version"' in lines[0]


@pytest.mark.parametrize("name", ["missing.yaml", "."])
def test_what_is_not_a_file_is_bad_usage(check, name):
    assert check({}, name) == (2, [])


def test_a_flow_is_not_judged_as_fixtures(check):
    assert check({"urgent.yaml": FLOW}) == (2, [])


def test_invalid_flows_signals_and_capabilities_are_found_in_their_own_files(check):
    status, lines = check(
        {
            "jevalan.yaml": "version: 1\nflows:\n  inline: 'start: a'\n",
            "config/flows/inline.yaml": "shadowed",
            "config/flows/good.yaml": FLOW.replace("nowhere", "done"),
            "config/flows/dangling.yml": FLOW,
            "config/signals/odd.yaml": "type: rule\nwhen: 'true'\nwhne: 1",
            "config/capabilities/empty.one.yaml": "",
        }
    )
    assert status == 1
    assert places(lines) == [
        "config/capabilities/empty.one.yaml:1",
        "config/flows/dangling.yml:7",
        "config/signals/odd.yaml:3",
        "jevalan.yaml:3",
    ]
    assert 'apunta a "nowhere"' in "".join(lines)


def test_a_problem_in_the_daemons_own_configuration(check):
    status, lines = check({"jevalan.yaml": "version: 1\ndaemon: config.yaml", "config.yaml": "\nbackend: {}"})
    assert (status, [Path(place).name for place in places(lines)]) == (1, ["config.yaml:2"])


def test_snapshots(check, mockserver):
    mockserver.evoai.add_knowledge_base("🙂")
    good = mockserver.snapshot()
    assert check({"saved.json": json.dumps(good)}) == (0, ["saved.json, read as a snapshot: ok"])

    bad_time = good | {"clock": {"now": "soon", "frozen": True}}
    bad_flow = good | {"jevalan": {"version": 1, "flows": {"dangling": FLOW}}}
    for snapshot, culprit in ((bad_time, '"soon"'), (bad_flow, '"dangling"')):
        text = json.dumps(snapshot, indent=1)
        status, lines = check({"saved.json": text})
        line = text.count("\n", 0, text.index(culprit)) + 1
        assert (status, places(lines)) == (1, [f"saved.json:{line}"])


def test_a_list_that_was_cut_short_says_so(check):
    status, lines = check({"a.yaml": "version: 1\nworkspaces:\n" + "  - {}\n" * 150})
    assert (status, lines[-1]) == (1, "a.yaml, read as EvoAI fixtures: 100 problems or more")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lab.yaml", "id: a\nversion: 1\ndescription: b\ninput: {}\nreplay: {}\nexpect: []"),
        ("compose.yaml", "version: '3'\nservices: {}"),
        ("api.yaml", "openapi: 3.1.0\ninfo: {}\npaths: {}"),
        ("package.json", '{"name": "a", "version": "1.0.0"}'),
        ("traffic.har", '{"log": {}}'),
    ],
)
def test_a_foreign_file_is_not_taken_for_one_of_ours(tmp_path, capsys, name, text):
    foreign, good = tmp_path / name, tmp_path / "good.yaml"
    foreign.write_text(text)
    good.write_text("version: 1\ntoken: t")
    assert main(["check", str(foreign), str(good)]) == 2
    printed = capsys.readouterr()
    assert printed.err.startswith(f"mockserver: {foreign}: mockserver does not know this kind of file")
    assert printed.out == f"{good}, read as Jevalan fixtures: ok\n"


def test_a_file_that_is_invalid_on_purpose_is_no_problem(check):
    text = "version: 1\nallow_invalid: {flows: [dangling]}"
    assert check({"jevalan.yaml": text, "config/flows/dangling.yaml": FLOW})[0] == 0
