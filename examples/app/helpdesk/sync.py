"""Makes a knowledge base equal to a folder of Markdown files: `python -m helpdesk.sync FOLDER BASE`."""

import sys
from pathlib import Path

from helpdesk.services import knowledge


def sync_folder(folder, base_name):
    documents = f"/knowledge-bases/{_base_id(base_name)}/documents"
    stored = {each["name"]: each["id"] for each in knowledge.list(documents)}
    for file in sorted(folder.glob("*.md")):
        text = file.read_text(encoding="utf-8")
        if document_id := stored.pop(file.name, None):
            knowledge.call("PATCH", f"{documents}/{document_id}", json={"text": text})
        else:
            knowledge.call("POST", f"{documents}/text", json={"name": file.name, "text": text})
    for document_id in stored.values():
        knowledge.call("DELETE", f"{documents}/{document_id}")


def _base_id(name):
    for base in knowledge.list("/knowledge-bases", keyword=name):
        if base["name"] == name:
            return base["id"]
    return knowledge.call("POST", "/knowledge-bases", json={"name": name})["id"]


if __name__ == "__main__":
    sync_folder(Path(sys.argv[1]), sys.argv[2])
