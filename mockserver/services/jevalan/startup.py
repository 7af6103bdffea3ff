"""Makes the service for a server."""

from collections.abc import Mapping
from pathlib import Path

from mockserver.services.jevalan.service import JevalanService


def create(files: Mapping[str, Path], environment: Mapping[str, str]) -> JevalanService:
    return JevalanService(environment)
