from mockserver.openapi.handlers import Handlers

operation = Handlers()


@operation("setCount")
def set_count(call):
    call.state_to_change("counter").value = call.args["value"]
