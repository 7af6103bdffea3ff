"""`mockserver health`."""

import argparse
import ssl
import sys
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path

from mockserver.cli.flags import read_settings
from mockserver.errors import MockServerError
from mockserver.settings import DEFAULT_PORTS

TIMEOUT_SECONDS = 3
_READY = b'{"status":"ok"}'
_LOOPBACK_FOR = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", metavar="ADDRESS", help="the server's address (default: 127.0.0.1)")
    add("--control-port", type=int, metavar="PORT", help=f"its control port (default: {DEFAULT_PORTS['control']})")
    add("--tls-cert", type=Path, metavar="FILE", help="ask by HTTPS; the file is not read")
    add("--quiet", action="store_true", default=None, help="print nothing when it is ready")
    parser.epilog = "It reads the same variables as the server: --control-port is MOCKSERVER_CONTROL_PORT."


def run(arguments: argparse.Namespace) -> int:
    settings = read_settings(arguments, ("host", "control_port", "tls_cert", "quiet"))
    host, port = _LOOPBACK_FOR.get(settings.host, settings.host), settings.ports["control"]
    if not 0 < port < 2**16:
        raise MockServerError(f"cannot ask port {port}; give --control-port the port that the server printed")
    tls = settings.tls_cert is not None
    scheme = "https" if tls else "http"
    url = f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
    if problem := _problem(host, port, tls):
        print(f"not ready: {url}: {problem}", file=sys.stderr)
        return 1
    if not settings.quiet:
        print(f"ready: {url}")
    return 0


def _problem(host: str, port: int, tls: bool) -> str | None:
    try:
        with closing(_connection(host, port, tls)) as connection:
            # A server on loopback refuses every other name for itself.
            connection.request("GET", "/health", headers={"Host": "localhost"})
            response = connection.getresponse()
            if response.status == 200 and response.read(len(_READY) + 1) == _READY:
                return None
            return f"answered {response.status}, and not as mockserver's control port does"
    except ConnectionRefusedError:
        return "nothing is listening"
    except (OSError, HTTPException, UnicodeError) as error:
        return f"{error!r}; check that --host, --control-port and --tls-cert are the server's"


def _connection(host: str, port: int, tls: bool) -> HTTPConnection:
    if not tls:
        return HTTPConnection(host, port, timeout=TIMEOUT_SECONDS)
    # The certificate names the host that clients use, which is seldom this one, and no secret is sent.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return HTTPSConnection(host, port, timeout=TIMEOUT_SECONDS, context=context)
