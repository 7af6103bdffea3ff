"""`mockserver_env`."""

import pytest

from tests.pytest_plugin.inner import check_cases, run_pytest

INI = """mockserver_env =
    # Lines as people copy them from a .env file.
    export EVOAI_URL={evoai.url}  # a comment
    EVOAI_KEY = "{evoai.kb_key}"
    JEVALAN={"url": "{jevalan.url}", "token": "{jevalan.token}", "template": "{{id}}"}
"""
SHELL = {"EVOAI_URL": "not the fake's", "EVOAI_KEY": "a real key"}


def test_the_variables_are_set_before_any_import(tmp_path, where):
    (tmp_path / "conftest.py").write_text("import settings")
    workers = ["-p", "xdist", "-n", "2"] if where else []
    check_cases(tmp_path, ["settings.py", "environment_cases.py"], *where, *workers, ini=INI, env=SHELL)


def test_a_mistake_at_import_fails_the_tests(tmp_path):
    source = "import os, httpx\nhttpx.get(os.environ['EVOAI_URL'] + '/tag')\ndef test_any(): pass"
    (tmp_path / "test_inner.py").write_text(source)
    (tmp_path / "pytest.ini").write_text("[pytest]\n" + INI)
    result = run_pytest(tmp_path)
    assert result.returncode == 1
    assert "mockserver: while the tests were imported: a mistake in #1" in result.stdout


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("URL={evoai.ulr}", 'URL has the unknown placeholder "evoai.ulr"; did you mean "evoai.url"?'),
        ("URL={evoai.url.upper}", 'unknown placeholder "evoai.url.upper"'),
        ("URL=${HOME}", 'unknown placeholder "HOME"; expected one of: evoai.url, evoai.'),
        ("URL={evoai.url", 'in URL, "{evoai.url" has no closing brace'),
        ("URL: {evoai.url}", "has the line 'URL: {evoai.url}'; expected NAME=value"),
        ("URL=a\n  URL=b", "sets URL twice"),
    ],
)
def test_a_bad_line_is_named(pytester, monkeypatch, lines, message):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makeini(f"[pytest]\nmockserver_env = {lines}")
    with pytest.raises(pytest.UsageError) as raised:
        pytester.parseconfig("-p", "mockserver")
    assert message in str(raised.value)
