"""What a server is started with."""

from pathlib import Path
from typing import NamedTuple


class Settings(NamedTuple):
    host: str = "127.0.0.1"
    jevalan_port: int = 8080
    evoai_port: int = 8081
    control_port: int = 8082
    evoai_fixtures: Path | None = None
    jevalan_fixtures: Path | None = None
    evoai_contract: Path | None = None
    evoai_bindings: Path | None = None
    snapshot: Path | None = None
    seed: int = 0
    control_token: str | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    quiet: bool = False
