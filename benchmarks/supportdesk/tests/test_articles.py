import pytest

from supportdesk.models import Article
from tests.helpers import ok, save_article, stored_texts

pytestmark = pytest.mark.django_db


def test_a_new_article_becomes_searchable(client, evoai):
    article = save_article(client, "returns", "Within 14 days.")
    assert article.state == Article.State.SEARCHABLE
    assert stored_texts(evoai, "Help centre") == [("returns.md", "Within 14 days.")]


def test_an_edit_replaces_the_document(client, evoai):
    save_article(client, "returns", "Within 14 days.")
    save_article(client, "returns", "Within 30 days.")
    assert stored_texts(evoai, "Help centre") == [("returns.md", "Within 30 days.")]


def test_the_sync_waits_for_indexing(client, evoai):
    evoai.set_indexing(seconds=0.2)
    assert save_article(client, "returns", "Within 14 days.").state == Article.State.SEARCHABLE
    assert [document.status for document in evoai.documents("Help centre")] == ["completed"]


def test_every_section_is_listed(client):
    sections = ok(client.get("/staff/sections"))["sections"]
    assert len(sections) == 25
    assert "FAQ" in sections
