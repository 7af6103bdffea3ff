import ssl

import pytest
import trustme

from mockserver import connect
from tests.support import Sidecar


@pytest.fixture(scope="session")
def tls_sidecar(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "both.pem")
    authority.cert_pem.write_to_path(folder / "authority.pem")
    with Sidecar("--quiet", "--tls-cert", folder / "both.pem", "--tls-key", folder / "both.pem") as process:
        process.trusting = ssl.create_default_context(cafile=folder / "authority.pem")
        process.authority = str(folder / "authority.pem")
        yield process


@pytest.fixture(params=["in process", "sidecar", "TLS sidecar"])
def sandbox(request, mockserver):
    """It has ports of its own, which for a sidecar are a relay's."""
    if request.param == "in process":
        home = mockserver
    elif request.param == "sidecar":
        home = connect(request.getfixturevalue("sidecar").control_url)
    else:
        process = request.getfixturevalue("tls_sidecar")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SSL_CERT_FILE", process.authority)
            home = connect(process.control_url)
    with home.new_sandbox(own_ports=True) as sandbox:
        yield sandbox
