"""The one redactor, by itself and as a recording and the dashboard use it."""

import json

import pytest

from mockserver.har.reading import recording_from
from mockserver.har.redaction import MASKED_INPUT, Redactor, is_credential, keys_in
from tests.support import http

JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"
CREDENTIALS = (
    "password Password pwd passwd jwt sig token api_key apiKey APIKey apikey X-Api-Key client_secret accessToken"
    " refresh_token db_password OPENAI_API_KEY inputs[api_key] user.password password2 password_confirmation"
)
DATA = (
    "keyword author monkey key signature signal max_tokens token_count tokenizer page_token nextPageToken is_secret"
    " secret_exposure secretary password_hint api_key_env Idempotency-Key price_per_token passage bypass design"
    " trade_secret"
)


def part(name, value, more=""):
    return f'--b\r\nContent-Disposition: form-data; name="{name}"{more}\r\n\r\n{value}\r\n'


def test_only_a_whole_name_is_a_credentials():
    assert [name for name in CREDENTIALS.split() if not is_credential(name)] == []
    assert [name for name in DATA.split() if is_credential(name)] == []
    assert Redactor().query("key=a&X-Amz-Signature=b&sort_key=c") == "key=***&X-Amz-Signature=***&sort_key=c"


@pytest.mark.parametrize(
    ("kind", "sent", "kept"),
    [
        (JSON, '{ "a":[{"password" : "x"}], "n": 1.10 }', '{ "a":[{"password" : "***"}], "n": 1.10 }'),
        (JSON, '{"pwd": 1234, "p\\u0061ssword": "a\\"b", "z": 5}', '{"pwd": "***", "p\\u0061ssword": "***", "z": 5}'),
        (JSON, '{"token": {"v": ["a", 1]}, "z": "b"}', '{"token": {"v": ["***", "***"]}, "z": "b"}'),
        (JSON, '\ufeff{"api_key": "cut sho', '\ufeff{"api_key": "***"'),
        (JSON, json.dumps({"arguments": '{"pwd": "x"}'}), json.dumps({"arguments": '{"pwd": "***"}'})),
        (FORM, '{"password": "x"}', '{"password": "***"}'),
        (FORM, "a=b+c&api_key=x&inputs%5Bpwd%5D=y", "a=b+c&api_key=***&inputs%5Bpwd%5D=***"),
        (FORM, "data=%7B%22jwt%22%3A%22x%22%7D", "data=%7B%22jwt%22%3A%22***%22%7D"),
        (
            MULTIPART,
            part("api_key", "x") + part("user", "u") + "--b--",
            part("api_key", "***") + part("user", "u") + "--b--",
        ),
        (FORM, 'data={"jwt":"x","a":"%FF"}', "data=%7B%22jwt%22%3A%22***%22%2C%22a%22%3A%22%FF%22%7D"),
        (MULTIPART, part("data", '{"pwd":"x"}'), part("data", '{"pwd":"***"}')),
        ("text/event-stream", 'data: {"token": "x"}\n\n', 'data: {"token": "***"}\n\n'),
    ],
)
def test_a_credentials_value_is_masked_and_the_rest_stays_as_sent(kind, sent, kept):
    assert Redactor().body(sent.encode(), kind).decode() == kept
    assert Redactor().body(kept.encode(), kind).decode() == kept


@pytest.mark.parametrize(
    ("kind", "sent"),
    [
        (JSON, json.dumps({"text": 'Set token=abc, or send {"password": "x"} to /a?sig=1'}).encode()),
        (JSON, b'{"password": "", "token": null, "secret": true, "leaks_secret": {"type": "noul"}, "sig": 0.5}'),
        (JSON, json.dumps({"name": "settings.json", "text": '{"password": "x"}'}).encode()),
        ("text/plain", b"password=x"),
        (MULTIPART, part("file", '{"password": "x"}', '; filename="a.json"').encode() + b"\xff\xfe"),
    ],
)
def test_other_text_is_not_changed(kind, sent):
    assert Redactor(keys_in([], "", sent, kind)).body(sent, kind) == sent


def test_only_a_long_key_that_was_used_as_a_credential_is_masked_in_text():
    headers = [
        ("authorization", "Bearer a/long+key=я"),
        ("x-api-key", "shorter"),
        ("referer", "https://shop.example/"),
        ("cookie", "theme=midnight; sessionid=0123456789"),
    ]
    redactor = Redactor(keys_in(headers, "", b'{"password": "password"}', JSON))
    kept = "the shorter password of https://shop.example/cart at midnight is 100%25 \\u0416"
    spellings = "a/long+key=я a%2Flong%2bkey%3D%D1%8F a\\/long+key=\\u044F 0123456789"
    assert redactor.text(f"{kept} {spellings}") == f"{kept} *** *** *** ***"


def test_a_key_is_learnt_at_any_depth():
    body = {
        "credentials": {"user": "alexander", "pwd": "first-key", "scopes": ["documents"]},
        "api_keys": ["second-key"],
    }
    assert keys_in([], "", json.dumps(body).encode(), JSON) == ("first-key", "second-key")


def test_a_recording_and_the_dashboard_hold_no_credential(mockserver, evoai, jevalan, agent, kb):
    mockserver.strict = False
    mockserver.start_recording()
    agent.chat("my key is hush-used-later")
    agent.request("POST", "/chat", json={"query": "a", "user": "u", "inputs": {"api_key": "hush"}})
    agent.request("POST", "/files", data={"user": "u", "api_key": "hush"}, files={"file": ("a.txt", b"a")})
    kb.request("POST", "/tags", data={"api_key": "hush"})
    kb.request("GET", "/tags?jwt=hush&sig=hush&pwd=hush", headers={"X-Api-Key": "hush-used-later"})
    for state in ({"login": {"password": "hush"}}, {"login": "anna"}):
        http().post(f"{jevalan.url}/v1/decide/command-guard", json={"state": state})
    document = mockserver.stop_recording("a test")
    home = f"{mockserver.control_url}/sandboxes/{mockserver.name}"
    paths = ["/journal/rows", *(f"/journal/rows/{number}" for number in range(1, 8))]
    paths += [f"{path}?masked=true" for path in ("/problems", "/evoai/conversations", "/jevalan/decisions")]
    shown = [json.dumps(document), *(http().get(home + path).raise_for_status().text for path in paths)]
    assert [text for text in shown if "hush" in text] == []
    assert [entry.obstacle for entry in recording_from(document).pages[0].entries[-2:]] == [MASKED_INPUT, ""]


def test_the_dashboard_leaves_a_question_and_a_stored_document_alone(mockserver, evoai, agent):
    question, text = "what is on https://shop.example/cart", 'Call /a?token=abc with {"password": "x"}'
    headers = {"Referer": "https://shop.example/"}
    agent.request("POST", "/chat", json={"query": question, "user": "u"}, headers=headers)
    evoai.add_document(evoai.add_knowledge_base("Manual"), "api.md", text)
    home = f"{mockserver.control_url}/sandboxes/{mockserver.name}"
    entry = http().get(f"{home}/journal/rows/1").json()
    assert (json.loads(entry["body"])["query"], entry["headers"]["referer"]) == (question, headers["Referer"])
    masked, plain = (http().get(f"{home}/evoai/documents", params={"masked": each}).json() for each in (True, False))
    assert masked == plain
    assert json.dumps(text) in json.dumps(masked)
