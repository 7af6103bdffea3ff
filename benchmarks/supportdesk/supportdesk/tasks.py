"""Background work. Every task can be run twice without harm."""

import logging

from asgiref.sync import async_to_sync
from celery import Task, shared_task

from supportdesk.clients.errors import UpstreamError
from supportdesk.clients.evoai import AgentClient, KnowledgeClient
from supportdesk.models import Article, Reply

log = logging.getLogger(__name__)


def retry_if_transient(task: Task, error: UpstreamError) -> None:
    if error.transient and task.request.retries < task.max_retries:
        countdown = max(error.retry_after or 0, 30 * 2**task.request.retries)
        log.warning("%s failed (%s); trying again in %d s", task.name, error, countdown)
        raise task.retry(exc=error, countdown=countdown)


async def publish(article: Article) -> None:
    client = KnowledgeClient()
    base = await client.ensure_base(article.section)
    document = await client.put_document(base, article.document_name, article.body)
    await client.wait_until_indexed(base, document)


async def prune(section: str, keep: set[str]) -> int:
    client = KnowledgeClient()
    if (base := await client.find_base(section)) is None:
        return 0
    orphans = [document for document in await client.documents(base) if document["name"] not in keep]
    for document in orphans:
        log.info("removing %s from %s", document["name"], section)
        await client.delete_document(base, document["id"])
    return len(orphans)


@shared_task(bind=True, max_retries=2)
def sync_article(self: Task, article_id: int) -> None:
    article = Article.objects.get(pk=article_id)
    try:
        async_to_sync(publish)(article)
    except UpstreamError as error:
        retry_if_transient(self, error)
        log.error("could not sync the article %s: %s", article.slug, error)
        article.state, article.error = Article.State.FAILED, str(error)
    else:
        log.info("the article %s is searchable", article.slug)
        article.state, article.error = Article.State.SEARCHABLE, ""
    article.save(update_fields=["state", "error"])


@shared_task(bind=True, max_retries=2)
def prune_section(self: Task, section: str) -> int:
    """Remove the documents whose articles are gone, and return how many this run removed."""
    keep = {article.document_name for article in Article.objects.filter(section=section)}
    try:
        return async_to_sync(prune)(section, keep)
    except UpstreamError as error:
        retry_if_transient(self, error)
        raise


@shared_task(bind=True, max_retries=2)
def forward_rating(self: Task, reply_id: int) -> None:
    reply = Reply.objects.select_related("ticket").get(pk=reply_id)
    try:
        async_to_sync(AgentClient().rate)(reply.ticket.customer, reply.message_id, reply.rating)
    except UpstreamError as error:
        retry_if_transient(self, error)
        log.info("the rating of reply %s stays with us only: %s", reply_id, error)  # our reports use our own copy
