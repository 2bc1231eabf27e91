import pytest

from tests.wandb_stand_in import StandIn


@pytest.fixture
def server(monkeypatch):
    """A stand-in for W&B. Commands in this process give up on it sooner than on a real server."""
    monkeypatch.setattr("frwo.pipeline.mirror.send.PAUSES_SECONDS", (0,))
    stand_in = StandIn()
    yield stand_in
    stand_in.stop()
