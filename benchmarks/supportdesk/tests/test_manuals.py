import pytest

from supportdesk.models import Article
from supportdesk.tasks import prune_section, sync_article
from tests.helpers import stored_texts

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def manuals(django_db_setup, django_db_blocker, mockserver_session):
    """A section of 24 articles that were synced earlier."""
    evoai = mockserver_session.evoai
    base = evoai.add_knowledge_base("Manuals")
    with django_db_blocker.unblock():
        for number in range(24):
            article = Article.objects.create(section="Manuals", slug=f"model-{number:02}", body="Plug it in.")
            evoai.add_document(base, article.document_name, article.body)
    yield base
    with django_db_blocker.unblock():
        Article.objects.filter(section="Manuals").delete()


def test_pruning_removes_the_documents_of_deleted_articles(manuals, evoai):
    Article.objects.filter(slug__in=["model-01", "model-23"]).delete()
    assert prune_section.delay("Manuals").get() == 2
    assert len(evoai.documents(manuals)) == 22


def test_pruning_leaves_a_current_section_alone(manuals, evoai):
    assert prune_section.delay("Manuals").get() == 0
    assert len(evoai.documents(manuals)) == 24


def test_a_known_article_is_updated_in_place(manuals, evoai):
    article = Article.objects.get(slug="model-22")
    article.body = "Charge it first."
    article.save()
    sync_article.delay(article.pk)
    assert ("model-22.md", "Charge it first.") in stored_texts(evoai, manuals)
    assert len(evoai.documents(manuals)) == 24


def test_a_failed_sync_is_tried_again(manuals, evoai):
    evoai.fail(500, on="createTextDocument", times=1)
    article = Article.objects.create(section="Manuals", slug="model-99", body="Unfold it.")
    sync_article.delay(article.pk)
    article.refresh_from_db()
    assert article.state == Article.State.SEARCHABLE
