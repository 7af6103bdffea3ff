from contextlib import closing

from benchmarks.measuring import Client
from benchmarks.servers import Floor
from benchmarks.workload import stubs


def test_the_floor_answers_the_workload_on_the_fakes_own_wire():
    with Floor() as floor, closing(Client(floor.ports["evoai"])) as client:
        for stub in stubs().values():
            assert client.send(stub.method, stub.target, stub.body, stub.headers, [stub.status]) == stub.reply
