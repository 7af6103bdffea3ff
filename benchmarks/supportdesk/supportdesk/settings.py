import os

SECRET_KEY = os.environ.get("SECRET_KEY", "")
ALLOWED_HOSTS = os.environ.get("ALLOWED_HOSTS", "localhost").split(",")
INSTALLED_APPS = ["supportdesk"]
MIDDLEWARE = ["supportdesk.middleware.UpstreamErrorMiddleware"]
ROOT_URLCONF = "supportdesk.urls"
STATIC_URL = "/static/"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ.get("DATABASE", "desk.sqlite3")}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = os.environ.get("BROKER_URL", "memory://")

EVOAI_URL = os.environ["EVOAI_URL"]
EVOAI_AGENT_KEY = os.environ["EVOAI_AGENT_KEY"]
EVOAI_KB_KEY = os.environ["EVOAI_KB_KEY"]
JEVALAN_URL = os.environ["JEVALAN_URL"]
JEVALAN_TOKEN = os.environ.get("JEVALAN_TOKEN", "")

# All in seconds.
EVOAI_TIMEOUT = 30
JEVALAN_TIMEOUT = 5
RETRY_BACKOFF = 0.5
INDEXING_POLL_INTERVAL = 2
INDEXING_TIMEOUT = 120
