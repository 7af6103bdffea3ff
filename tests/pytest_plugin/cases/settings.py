"""An application that reads its settings, and calls the service, as it is imported."""

import os

from helpers import send

URL, KEY = os.environ["EVOAI_URL"], os.environ["EVOAI_KEY"]
BASE = send(f"{URL}/knowledge-bases", KEY, {"name": "At import"})["id"]
