"""The way to a server in another process, such as a sidecar."""

import ssl
from contextlib import closing
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from mockserver.client.connection import TIMEOUT_SECONDS, Connection, ControlReply
from mockserver.errors import MockServerError
from mockserver.runtime.advice import PYTHON_HANDLE
from mockserver.unpatched import connect_to, http_client
from mockserver.wire.asgi import REFUSING, TUNNEL
from mockserver.wire.relay import Destination, Relays


class HttpConnection(Connection):
    """A connection for each call, so that any thread may use it, and no proxy setting applies."""

    def __init__(self, url: str, token: str | None) -> None:
        self.url = url.rstrip("/")
        self._server = _destination(self.url)
        self._relays = Relays()
        self._tunnels_work: bool | None = None
        self._headers = {
            "Host": self._server.authority.encode(),
            "Content-Type": b"application/json",
            "User-Agent": PYTHON_HANDLE.encode(),
        }
        if token := (token or "").strip():
            if not token.isprintable():  # http.client would refuse it too, and show it
                raise MockServerError("the control token holds a line break or a control character")
            self._headers["Authorization"] = f"Bearer {token}".encode()

    def open_sandbox(self, method: str, path: str, options: dict[str, object] | None, *, own_ports: bool) -> Any:
        described = self.call(method, path, options)
        services = {name: each for name, each in described.items() if isinstance(each, dict) and "url" in each}
        for name, service in services.items():
            # Below the URL that the user gave, which may have a prefix that the server knows nothing of.
            prefix = f"/~{described['name']}/{name}"
            base_path = urlsplit(service["url"]).path.removeprefix(prefix)
            if own_ports and self._has_tunnels(prefix):
                destination = self._server._replace(path=self._server.path + prefix)
                service["url"] = self._relays.open(described["name"], name, destination) + base_path
            else:
                service["url"] = self.url + prefix + base_path
        if own_ports:
            self.call("GET", path)  # its starting point may have a service that refuses connections
        return described

    def transport(self, library: ModuleType, own_urls: str) -> object:
        from mockserver.wire.transport import origin_of, socket_transport

        def is_known(origin: str) -> bool:
            return origin in self._relays.origins() or origin == origin_of(library.URL(self.url))

        return socket_transport(library, is_known, own_urls, self._server.tls)

    def send(self, method: str, path: str, body: bytes, timeout: float) -> ControlReply:
        sandbox, _, rest = path.removeprefix("/sandboxes/").partition("/")
        if method == "DELETE" and not rest:
            self._relays.close(sandbox)
        response, content = self._request(method, path, body, self._headers, timeout)
        if response.status < 300:
            self._relays.follow(sandbox, refusing=response.getheader(REFUSING.decode(), "").split(", "))
        return ControlReply(response.status, content)

    def _has_tunnels(self, path: str) -> bool:
        """Whether an `Upgrade` reaches the server, since a proxy in front of it may not pass one on."""
        if self._tunnels_work is None:
            headers = {"Host": self._headers["Host"], "Connection": b"Upgrade", "Upgrade": TUNNEL}
            self._tunnels_work = self._request("GET", path, b"", headers, TIMEOUT_SECONDS)[0].status == 101
        return self._tunnels_work

    def _request(
        self, method: str, path: str, body: bytes, headers: dict[str, bytes], timeout: float
    ) -> tuple[http_client.HTTPResponse, bytes]:
        host, port, tls, _, prefix = self._server
        try:
            with closing(http_client.HTTPConnection(host, port)) as connection:
                connection.sock = connect_to(host, port, timeout)
                if tls:
                    connection.sock = tls.wrap_socket(connection.sock, server_hostname=host)
                connection.request(method, prefix + path, body or None, headers)
                response = connection.getresponse()
                return response, response.read()
        except (OSError, http_client.HTTPException) as error:
            raise MockServerError(f"cannot reach mockserver at {self.url}: {error}") from None


def _destination(url: str) -> Destination:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        parts = None
    if parts is None or parts.scheme not in ("http", "https") or not parts.hostname:
        raise MockServerError(f'"{url}" is not a URL such as http://127.0.0.1:8082')
    tls = ssl.create_default_context() if parts.scheme == "https" else None
    return Destination(parts.hostname, port, tls, parts.netloc, parts.path)
