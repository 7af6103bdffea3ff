from supportdesk.settings import *  # noqa: F403

SECRET_KEY = "for-tests-only"
CELERY_TASK_ALWAYS_EAGER = True
RETRY_BACKOFF = 0.02
INDEXING_POLL_INTERVAL = 0.05
INDEXING_TIMEOUT = 2
