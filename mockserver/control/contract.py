"""The control API's contract."""

from functools import cache

from mockserver.openapi.contract import Contract
from mockserver.openapi.references import bundled_contract


@cache
def control_contract() -> Contract:
    return Contract(bundled_contract("control.yaml"))
