"""A support desk: an assistant for customers, a help centre, and guarded tools for staff."""

from supportdesk.celery import app as celery_app

__all__ = ["celery_app"]
