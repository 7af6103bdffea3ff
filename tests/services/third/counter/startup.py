from mockserver.services.counter.definition import DEFINITION

from mockserver.runtime.service import Service
from mockserver.runtime.world import Fixtures, ServiceState
from mockserver.wire.reply import JSON_TYPE, Reply


class Count(Fixtures, ServiceState):
    def __init__(self, value):
        self.value = value

    def start(self, world):
        return Count(self.value)


class CounterService(Service):
    definition = DEFINITION

    def load(self, document):
        return Count(document.data["value"])

    def export_later(self, state):
        return {"version": 1, "value": state.value}.copy

    def body_limit(self, exchange):
        return 1000

    def respond(self, state, exchange):
        if exchange.operation is None:
            return Reply(405, headers=((b"allow", b"POST"),)) if exchange.route else Reply(404)
        state.value += 1
        return Reply(200, b'{"value":%d}' % state.value, JSON_TYPE)

    def error_reply(self, state, exchange, error):
        return Reply(error)


def create(files, environment):
    return CounterService()
