"""Chooses between our contract and a vendor's."""

from collections.abc import Mapping
from pathlib import Path

from mockserver.errors import MockServerError
from mockserver.services.evoai.service import EvoAIService


def create(files: Mapping[str, Path], environment: Mapping[str, str]) -> EvoAIService:
    if "evoai_contract" in files:
        from mockserver.services.evoai.adoption.service import VendorEvoAI

        return VendorEvoAI(files["evoai_contract"], files.get("evoai_bindings"))
    if "evoai_bindings" in files:
        raise MockServerError("bindings belong to a vendor's contract; name that file too")
    return EvoAIService()
