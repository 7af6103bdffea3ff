"""What fixtures of a wider scope arrange. The cases may run in any order."""

import pytest
from helpers import OWN_DATA, added, ask, create, get, names

expect = pytest.mark.expect


@pytest.fixture(scope="module", autouse=True)
def module_data(mockserver_session):
    evoai = mockserver_session.evoai
    assert (len(mockserver_session.journal), added(evoai)) == (0, [])
    base = create(evoai, "Module")
    evoai.reply("From the module", contains="who")
    evoai.fail(503, on="listTags", times=1)
    evoai.expect_refusal(401)
    get(evoai, "/knowledge-bases", "wrong")
    mockserver_session.clock.freeze("2030-01-01T00:00:00Z")
    yield base
    assert (len(mockserver_session.journal), added(evoai)) == (0, ["Module"])


@pytest.mark.parametrize("own", [False, False, pytest.param(True, marks=pytest.mark.mockserver(isolated=True))])
def test_each_test_starts_from_it(mockserver, evoai, module_data, own):
    assert len(mockserver.journal) == 0
    assert get(evoai, f"/knowledge-bases/{module_data}")["name"] == "Module"
    assert ["error" in get(evoai, "/tags") for _ in range(2)] == [True, False]
    assert (ask(evoai, "who"), mockserver.clock.now().year) == ("From the module", 2030)
    assert create(evoai, "Test") != module_data
    assert added(evoai) == ["Module", "Test"]
    mockserver.reset()
    assert added(evoai) == ["Module"]


def test_its_faults_and_scripts_need_not_be_used():
    pass


@expect("failed", "-> 401")
def test_a_refusal_that_it_met_excuses_no_test(evoai):
    get(evoai, "/knowledge-bases", "wrong")


@pytest.mark.mockserver(evoai=OWN_DATA)
def test_a_nearer_marker_replaces_its_data(evoai):
    assert names(evoai) == ["Own"]


class TestClassScope:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def class_data(cls, mockserver_session):
        assert added(mockserver_session.evoai) == ["Module"]
        mockserver_session.evoai.add_knowledge_base("Class")
        yield
        assert added(mockserver_session.evoai) == ["Class", "Module"]

    @pytest.mark.parametrize("again", range(2))
    def test_it_lies_over_the_module(self, evoai, again):
        assert added(evoai) == ["Class", "Module"]
        create(evoai, "Test")


class TestUseFixtures:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def own_data(cls, mockserver_session):
        mockserver_session.use_fixtures(evoai=OWN_DATA)

    @pytest.mark.parametrize("again", range(2))
    def test_they_last_for_the_scope(self, evoai, again):
        assert names(evoai) == ["Own"]


@pytest.mark.mockserver(evoai=OWN_DATA)
class TestMarkedClass:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def class_data(cls, mockserver_session):
        create(mockserver_session.evoai, "Class")

    @pytest.mark.parametrize("again", range(2))
    def test_its_fixture_builds_on_its_marker(self, evoai, again):
        assert names(evoai) == ["Class", "Own"]


class TestMistakeInSetUp:
    @pytest.fixture(scope="class")
    @classmethod
    def careless(cls, mockserver_session):
        get(mockserver_session.evoai, "/tag")

    @expect("error", 'in the fixture "careless": a mistake in #1')
    @pytest.mark.parametrize("again", range(2))
    def test_that_uses_it(self, careless, again):
        pass

    def test_that_does_not(self, evoai):
        pass


@pytest.mark.mockserver(strict=False)
class TestLenientClass:
    @pytest.fixture(scope="class")
    @classmethod
    def fuzzed(cls, mockserver_session):
        get(mockserver_session.evoai, "/tag")

    def test_its_fixture_may_err(self, fuzzed):
        pass


class TestMistakeInTeardown:
    @pytest.fixture(scope="class")
    @classmethod
    def careless(cls, mockserver_session):
        yield
        get(mockserver_session.evoai, "/tag")

    @expect("passed error", 'in the teardown of the fixture "careless": a mistake in #1')
    def test_that_uses_it(self, careless):
        pass


class TestFailedSetUp:
    @pytest.fixture(scope="class")
    @classmethod
    def broken(cls, mockserver_session):
        create(mockserver_session.evoai, "Half done")
        raise KeyError("broken")

    @expect("error", "KeyError")
    def test_that_uses_it(self, broken):
        pass

    def test_that_does_not(self, evoai):
        assert added(evoai) == ["Module"]


class TestParametrized:
    @pytest.fixture(scope="class", params=["First", "Second"])
    @classmethod
    def changing(cls, mockserver_session, request):
        create(mockserver_session.evoai, request.param)
        mockserver_session.evoai.fail(503, on="listConversations", query={"user": request.param})
        yield request.param
        assert request.param in added(mockserver_session.evoai)

    @pytest.fixture(scope="class")
    @classmethod
    def lasting(cls, mockserver_session):
        mockserver_session.evoai.reply("Lasting", contains="who")
        mockserver_session.jevalan.answer("destructive", 0.5)
        return create(mockserver_session.evoai, "Lasting")

    @pytest.mark.parametrize("again", range(2))
    def test_one_ends_beneath_another(self, evoai, changing, lasting, again):
        assert added(evoai) == sorted([changing, "Lasting", "Module"])
        assert (get(evoai, f"/knowledge-bases/{lasting}")["name"], ask(evoai, "who")) == ("Lasting", "Lasting")
        failing = [
            user
            for user in ("First", "Second")
            if "error" in get(evoai, f"/conversations?user={user}", evoai.agent_key)
        ]
        assert failing == [changing]


class TestAskedForMidway:
    @pytest.fixture(scope="class")
    @classmethod
    def midway(cls, request):
        evoai = request.getfixturevalue("mockserver_session").evoai
        evoai.reply("A default", contains="unused")
        create(evoai, "Midway")

    @pytest.mark.parametrize("name", ["One", "Two"])
    def test_it_keeps_none_of_the_tests_own_data(self, request, evoai, name):
        create(evoai, name)
        request.getfixturevalue("midway")
        evoai.assert_called("createKnowledgeBase", times=1)
        assert added(evoai) == ["Midway", "Module", name]


@pytest.mark.mockserver(isolated=True)
class TestAskedForMidwayByAnIsolatedTest:
    @pytest.fixture(scope="class")
    @classmethod
    def late(cls, mockserver_session):
        mockserver_session.evoai.fail(500, on="getAgent")
        mockserver_session.clock.advance(365 * 86400)
        return create(mockserver_session.evoai, "Late")

    def test_it_sees_that_beside_its_own(self, request, mockserver, evoai):
        own = create(evoai, "Own")
        assert request.getfixturevalue("late") != own
        assert (added(evoai), mockserver.clock.now().year) == (["Late", "Module", "Own"], 2031)
        assert "error" in get(evoai, "/agent", evoai.agent_key)
        evoai.assert_called("createKnowledgeBase", times=1)


@pytest.mark.mockserver(isolated=True)
class TestAskedForAfterAScript:
    @pytest.fixture(scope="class")
    @classmethod
    def late(cls, mockserver_session):
        create(mockserver_session.evoai, "Late")

    @expect("failed", 'the fixture "late" came too late', "name the fixture as an argument")
    def test_the_script_is_not_lost_in_silence(self, request, evoai):
        evoai.reply("Unused")
        request.getfixturevalue("tmp_path_factory")
        request.getfixturevalue("late")


class TestAskedForByAFixture:
    @pytest.fixture(scope="class")
    @classmethod
    def inner(cls, mockserver_session):
        create(mockserver_session.evoai, "Inner")

    @pytest.fixture(scope="class")
    @classmethod
    def outer(cls, mockserver_session, request):
        create(mockserver_session.evoai, "Outer")
        request.getfixturevalue("inner")

    def test_both_are_kept_once(self, evoai, outer):
        assert added(evoai) == ["Inner", "Module", "Outer"]
