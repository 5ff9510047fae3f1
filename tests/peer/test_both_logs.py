"""Tests what must be the same on a relay and in a git remote."""

import pytest

from machine import Machine, grant_count
from repository import Repository
from wire import Refusal


@pytest.fixture(params=["relay", "git"])
def sync_server(request: pytest.FixtureRequest, remote: Repository) -> str:
    if request.param == "git":
        return remote.sync_server
    return str(request.getfixturevalue("relay"))


def test_a_slot_goes_to_the_contender_that_is_first(alice: Machine) -> None:
    strand_id = alice.braid("create", "Work")
    with alice.join() as skein:
        alice.braid("claim", strand_id)
        # The client has not read braid's claim yet, so it asks for the same slot.
        assert skein.record(strand_id)["status"] == "open"
        with pytest.raises(Refusal, match="alice"):
            skein.claim(strand_id)
        assert grant_count(skein, strand_id) == 1
    assert alice.agreed_records()[strand_id]["assignee"] == "alice"
    with alice.join() as newcomer:
        assert grant_count(newcomer, strand_id) == 1
