"""What a server is started with."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mockserver.services import DEFINITIONS

DEFAULT_PORTS = {name: definition.port for name, definition in DEFINITIONS.items()} | {"control": 8082}
FREE_PORTS = dict.fromkeys(DEFAULT_PORTS, 0)
# The help for each service's files, by names such as `evoai_fixtures`.
FILE_SETTINGS = {name: summary for each in DEFINITIONS.values() for name, summary in each.files.items()}
RUN_VARIABLE = "MOCKSERVER_RUN_ID"  # `mockserver run` sets it, and so marks the command's processes
PLUGIN_SANDBOX_PREFIX = "pytest-plugin-"  # of the sandbox that a pytest process makes on a sidecar


class Settings(NamedTuple):
    host: str = "127.0.0.1"
    ports: Mapping[str, int] = DEFAULT_PORTS
    files: Mapping[str, Path] = {}  # by the names in FILE_SETTINGS
    snapshot: Path | None = None
    seed: int = 0
    control_token: str | None = None
    allow_host: Sequence[str] = ()  # more names by which a browser may reach the control port
    tls_cert: Path | None = None
    tls_key: Path | None = None
    quiet: bool = False
