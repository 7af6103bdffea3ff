from django.db import models


class Ticket(models.Model):
    customer = models.CharField(max_length=255)
    subject = models.CharField(max_length=200)
    team = models.CharField(max_length=40, default="support")
    conversation_id = models.CharField(max_length=36, blank=True)
    needs_human = models.BooleanField(default=False)


class Reply(models.Model):
    ticket = models.ForeignKey(Ticket, models.CASCADE, related_name="replies")
    question = models.TextField()
    text = models.TextField()
    message_id = models.CharField(max_length=36)
    rating = models.CharField(max_length=10, blank=True)


class Article(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        SEARCHABLE = "searchable"
        FAILED = "failed"

    section = models.CharField(max_length=40)
    slug = models.SlugField(unique=True)
    body = models.TextField()
    state = models.CharField(max_length=12, choices=State, default=State.PENDING)
    error = models.TextField(blank=True)

    @property
    def document_name(self) -> str:
        return f"{self.slug}.md"


class Comment(models.Model):
    article = models.ForeignKey(Article, models.CASCADE, related_name="comments")
    text = models.TextField()
    published = models.BooleanField(default=False)


class ToolRun(models.Model):
    """A command that waits for the diagnostics runner to pick it up."""

    ticket = models.ForeignKey(Ticket, models.CASCADE, related_name="tool_runs")
    command = models.TextField()
