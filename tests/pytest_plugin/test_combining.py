"""Laying one change over another, as fixtures that begin or end out of order need."""

import pytest

from tests.support import Caller, http


@pytest.fixture
def combine(mockserver):
    """Makes two changes apart from each other, and gives a sandbox that has both."""
    with mockserver.new_sandbox() as sandbox:

        def combine(first, second):
            first(sandbox)
            sandbox.save_starting_point("first")
            sandbox.combine_starting_points("clean", base="start-up", before="start-up", after="start-up")
            sandbox.start_from("clean")
            second(sandbox)
            sandbox.save_starting_point("second")
            sandbox.combine_starting_points("both", base="first", before="clean", after="second")
            sandbox.start_from("both")
            return sandbox

        yield combine


def test_records_of_both_are_kept_with_their_ids_and_bytes(combine):
    ids = []

    def adding(name):
        return lambda sandbox: ids.append(sandbox.evoai.add_document("FAQ", name, content=name.encode()))

    documents = combine(adding("a.txt"), adding("b.txt")).evoai.documents("FAQ")[-2:]
    assert [(each.id, each.content) for each in documents] == [(ids[0], b"a.txt"), (ids[1], b"b.txt")]


@pytest.mark.parametrize("step", [1, -1])
def test_a_removal_outweighs_a_change_inside_what_was_removed(combine, step):
    def remove(sandbox):
        base = next(each for each in sandbox.evoai.knowledge_bases() if each.name == "FAQ")
        Caller(sandbox.evoai.url, sandbox.evoai.kb_key).delete(f"/knowledge-bases/{base.id}")

    both = combine(*[remove, lambda sandbox: sandbox.evoai.add_document("FAQ", "a.md", "Text")][::step])
    assert "FAQ" not in [each.name for each in both.evoai.knowledge_bases()]


def test_the_later_scripts_answer_first(combine):
    def second(sandbox):
        sandbox.evoai.reply("One", times=1)
        sandbox.evoai.reply("Two", times=1)

    evoai = combine(lambda sandbox: sandbox.evoai.reply("Always"), second).evoai
    assert [Caller(evoai.url, evoai.agent_key).chat()["answer"] for _ in range(3)] == ["One", "Two", "Always"]


def test_the_daemon_the_clock_and_the_faults_of_both_are_kept(combine):
    def first(sandbox):
        sandbox.jevalan.answer("destructive", 0.99)
        sandbox.jevalan.fail(503, times=1)
        sandbox.clock.freeze("2030-01-01T00:00:00Z")

    def second(sandbox):
        sandbox.jevalan.require_token("secret")
        sandbox.jevalan.fail(502, times=1)

    both = combine(first, second)
    url, headers = f"{both.jevalan.url}/v1/decide/command-guard", {"Authorization": "Bearer secret"}
    replies = [http().post(url, json={"state": "ls"}, headers=headers) for _ in range(3)]
    assert sorted(each.status_code for each in replies[:2]) == [502, 503]
    assert (replies[2].json()["outcome"], both.jevalan.token, both.clock.now().year) == ("deny", "secret", 2030)


def test_forgotten_requests_leave_their_mistakes(mockserver):
    sandbox = mockserver.new_sandbox(strict=False)
    for path in ("/healthz", "/v1/nothing", "/healthz"):
        http().get(sandbox.jevalan.url + path)
    sandbox.journal.forget(after=1)
    http().get(f"{sandbox.jevalan.url}/v1/flows")
    assert [(each.number, each.path) for each in sandbox.journal] == [(1, "/healthz"), (2, "/v1/flows")]
    assert [each.kind for each in sandbox.problems()] == ["mistake"]
    sandbox.remove()
