"""A real PostgreSQL on loopback, started by the tests."""

import pytest

from tests.support.postgres import Postgres, programs


@pytest.fixture(scope="session")
def cluster():
    if not programs():
        pytest.skip("PostgreSQL is not installed (no initdb on PATH or in /usr/lib/postgresql)")
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(cluster):
    cluster.start()
    cluster.new_database()
    return cluster
