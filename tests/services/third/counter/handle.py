from mockserver.client.service import ServiceHandle


class Tally(ServiceHandle):
    name = "counter"

    def set(self, value):
        self._api("PUT", "/counter/value", {"value": value})
