"""The clients that the whole application shares."""

import uuid

import httpx2

from helpdesk import settings


class ServiceError(Exception):
    """A service could not be reached, refused the request, or sent something other than JSON."""


class Client:
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx2.Client(base_url=url, headers=headers, transport=httpx2.HTTPTransport())

    def call(self, method, path, **options):
        try:
            response = self._http.request(method, path, **options).raise_for_status()
            return response.json() if response.status_code != 204 else None
        except (httpx2.HTTPError, ValueError) as error:
            raise ServiceError(f"{method} {path}: {error}") from error

    def list(self, path, **params):
        items, number, has_more = [], 0, True
        while has_more:
            number += 1
            page = self.call("GET", path, params={**params, "page": number})
            items, has_more = items + page["items"], page["has_more"]
        return items

    def close(self):
        self._http.close()


agent = Client(settings.EVOAI_URL, settings.EVOAI_AGENT_KEY)
knowledge = Client(settings.EVOAI_URL, settings.EVOAI_KB_KEY)
jevalan = Client(settings.JEVALAN_URL)


def may_run(command):
    """Asks Jevalan's hub. Anything but a clear yes is a no."""
    envelope = {
        "protocol_version": "jev-hub/0.1",
        "request_id": str(uuid.uuid4()),
        "capability": "command.risk",
        "capability_version": "1",
        "input": {"command": command},
    }
    reply = jevalan.call("POST", "/v1/hub", json=envelope)
    return reply["status"] == "ok" and reply["decision"]["verdict"] == "allow"
