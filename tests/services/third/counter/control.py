from mockserver.services.counter.startup import Count

from mockserver.openapi.contract import Handlers

operation = Handlers()


@operation("setCount")
def set_count(call):
    call.state_to_change("counter", Count).value = call.args["value"]
