import pytest
from django.core.cache import cache
from django.test import Client

from supportdesk.models import Ticket
from tests.helpers import CUSTOMER


@pytest.fixture(autouse=True)
def empty_cache():
    cache.clear()


@pytest.fixture
def client():
    return Client(headers={"X-Customer": CUSTOMER})


@pytest.fixture
def ticket(db):
    return Ticket.objects.create(customer=CUSTOMER, subject="A late parcel")
