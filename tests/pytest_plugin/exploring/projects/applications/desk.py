"""A client that is a web application, a command and a listener. Only what is named `careless` has a bug."""

import asyncio
import json
import logging
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from urllib.request import Request, urlopen

FAILURES = (OSError, HTTPException)


def tags(url, key):
    with urlopen(Request(f"{url}/tags", headers={"Authorization": f"Bearer {key}"}), timeout=30) as reply:
        return json.load(reply)["items"]


def careless_tags(url, key):
    try:
        return tags(url, key)
    except FAILURES as error:
        return json.loads(str(error))


def retrying(url, key, gives_up):
    while True:
        try:
            return tags(url, key)
        except FAILURES as error:
            if getattr(error, "code", 500) < 500 or gives_up():
                raise
            time.sleep(2)


def patient_tags(url, key):
    deadline = time.monotonic() + 1800
    return retrying(url, key, lambda: time.monotonic() > deadline)


def careless_endless_tags(url, key):
    return retrying(url, key, lambda: False)


async def patient_async_tags(url, key):
    async with asyncio.timeout(20):
        while True:
            try:
                return tags(url, key)
            except FAILURES as error:
                if getattr(error, "code", 500) < 500:
                    raise
                await asyncio.sleep(2)


class Breaker:
    """After two failures in a row, it refuses the next two calls."""

    refusals_left = 0

    def tags(self, url, key):
        if self.refusals_left:
            self.refusals_left -= 1
            raise RuntimeError("open")
        failures = []

        def gives_up():
            failures.append(True)
            self.refusals_left = 2 if len(failures) == 2 else 0
            return self.refusals_left

        return retrying(url, key, gives_up)


BREAKER = Breaker()


def careless_listener(url, key):
    found = []

    def listen():
        try:
            found.extend((lambda id, name: name)(**each) for each in tags(url, key))
        except FAILURES:
            found.append("unknown")

    thread = threading.Thread(target=listen)
    thread.start()
    thread.join()
    return found


def careless_job(url, key):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(careless_tags, url, key)


async def careless_task(url, key):
    async def work():
        careless_tags(url, key)

    return await asyncio.wait([asyncio.create_task(work())])


def wait(access):
    """Its result is read from the future, so the accident is the caller's to handle."""
    with ThreadPoolExecutor(1) as pool:
        try:
            return bool(pool.submit(careless_tags, *access).result())
        except ValueError:
            return False


def listed(url, key, tell):
    """Gives the names of the tags, and what `tell` makes of a failure."""
    try:
        return [each["name"] for each in tags(url, key)], None
    except FAILURES as error:
        return [], tell(error)


def names_with_flag(url, key):
    names, failure = listed(url, key, repr)
    return {"names": names, "ok": not failure}


def names_or_callback(url, key, on_error):
    return listed(url, key, on_error)[0]


def names_or_warning(url, key):
    return listed(url, key, logging.getLogger("desk").warning)[0]


def names_main(url, key):
    names, failure = listed(url, key, repr)
    print(*names)
    return 3 if failure else 0


def exiting_main(url, key):
    sys.exit(names_main(url, key))


def web_application(fetch):
    from fastapi import FastAPI, responses

    application = FastAPI()

    @application.get("/tags")
    def show():
        try:
            return fetch()
        except FAILURES:
            return responses.PlainTextResponse("Try later.", 503)

    return application


def main(name, *arguments):
    try:
        print(globals()[name](*arguments))
    except FAILURES:
        sys.exit("EvoAI does not answer.")


def logging_main(*arguments):
    try:
        main(*arguments)
    except ValueError:
        traceback.print_exc()
        sys.exit(1)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
