from mockserver.services.counter.definition import DEFINITION

from mockserver.conformance.client import expect
from mockserver.conformance.profile import Profile, rule


@rule("C1")
def grows(client):
    """Each call adds one"""
    expect(client.get("add")["value"] + 1 == client.get("add")["value"], "one more")


PROFILE = Profile(DEFINITION, [grows])
