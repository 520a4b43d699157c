import pytest

from psystem.engine import simulator


@pytest.fixture(params=["listed", "sampled"])
def either_way(request, monkeypatch):
    """Small systems are listed. This also has them sampled, as large ones are."""
    if request.param == "sampled":
        monkeypatch.setattr(simulator, "MOST_TO_LIST", 1)
