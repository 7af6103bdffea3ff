"""Small clients with ordinary habits. Only `leaky` has a bug."""

import ssl
import threading
import time

import httpx2

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # the default one is slow to build
HTTP = httpx2.Client(verify=TLS, trust_env=False)


def raw(evoai, path):
    return HTTP.get(evoai.url + path, headers={"Authorization": f"Bearer {evoai.kb_key}"})


def get(evoai, path):
    return raw(evoai, path).raise_for_status().json()


def tags(evoai):
    return [each["name"] for each in get(evoai, "/tags")["items"]]


def leaky(evoai):
    return raw(evoai, "/tags").json()["items"]


def first_tag(evoai):
    try:
        return get(evoai, "/tags")["items"][0]
    except httpx2.HTTPError:
        return None


def title_of(tag):
    return tag["name"].upper()


def tags_after_a_pause(evoai):
    """It needs its pause."""
    ready = time.monotonic() + 0.01
    time.sleep(0.01)
    is_ready = time.monotonic() >= ready
    return tags(evoai) if is_ready else tags(evoai)[:0]


def replace_tag(evoai, old, name):
    """It raises halfway if the old one cannot be deleted, which leaves two."""
    headers = {"Authorization": f"Bearer {evoai.kb_key}"}
    HTTP.post(f"{evoai.url}/tags", json={"name": name}, headers=headers).raise_for_status()
    HTTP.delete(f"{evoai.url}/tags/{old}", headers=headers).raise_for_status()


def waits_after_a_failure(evoai):
    if raw(evoai, "/tags").status_code == 503:
        threading.Event().wait()


async def async_tags(evoai):
    async with httpx2.AsyncClient(verify=TLS, trust_env=False) as http:
        response = await http.get(f"{evoai.url}/tags", headers={"Authorization": f"Bearer {evoai.kb_key}"})
        return response.json()["items"]
