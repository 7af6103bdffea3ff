from mockserver.services.counter.definition import DEFINITION

from mockserver.conformance.client import expect
from mockserver.conformance.kit import Kit
from mockserver.conformance.rules import rule


@rule("C1")
def grows(client):
    """Each call adds one"""
    expect(client.get("add")["value"] + 1 == client.get("add")["value"], "one more")


KIT = Kit(DEFINITION, [grows])
