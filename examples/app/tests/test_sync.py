import subprocess
import sys

import pytest
from helpdesk.sync import sync_folder


def test_a_folder_is_synced(evoai, tmp_path):
    (tmp_path / "hours.md").write_text("Open from 9 to 6.")
    sync_folder(tmp_path, "Docs")
    assert {each.name: each.text for each in evoai.documents("Docs")} == {"hours.md": "Open from 9 to 6."}


def test_the_command_syncs_a_folder(evoai, tmp_path, pytestconfig):
    (tmp_path / "hours.md").write_text("Open from 9 to 6.")

    subprocess.run([sys.executable, "-m", "helpdesk.sync", tmp_path, "Docs"], cwd=pytestconfig.rootpath, check=True)

    assert [each.name for each in evoai.documents("Docs")] == ["hours.md"]


@pytest.fixture(scope="module")
def archive(mockserver_session):
    evoai = mockserver_session.evoai
    base = evoai.add_knowledge_base("Archive")
    for number in range(30):
        evoai.add_document(base, f"{number}.md", "An old text.")
    return base


@pytest.mark.parametrize("kept", ["0.md", "29.md"])
def test_documents_without_a_file_are_removed(evoai, archive, tmp_path, kept):
    (tmp_path / kept).write_text("A new text.")

    sync_folder(tmp_path, "Archive")

    assert [(each.name, each.text) for each in evoai.documents(archive)] == [(kept, "A new text.")]
    evoai.assert_called("deleteDocument", times=29)
