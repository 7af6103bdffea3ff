"""An older part of the application, whose URL is no setting."""

import httpx2

DAEMON_URL = "http://127.0.0.1:8080"


def daemon_is_up():
    try:
        return httpx2.get(f"{DAEMON_URL}/healthz", trust_env=False).is_success
    except httpx2.TransportError:
        return False
