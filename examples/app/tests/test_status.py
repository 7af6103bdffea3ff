from helpdesk.status import daemon_is_up


def test_the_daemon_is_seen(jevalan, monkeypatch):
    monkeypatch.setattr("helpdesk.status.DAEMON_URL", jevalan.url)

    assert daemon_is_up()
    jevalan.assert_called("GET /healthz", times=1)
