"""A run gives up threads while other processes take its cores. The clocks here are made up."""

import pytest

from psystem.engine import cores


class Clocks:
    now = worked = 0.0

    def monotonic(self):
        return self.now

    def thread_time(self):
        return self.worked


@pytest.fixture
def windows(monkeypatch):
    """Gives the threads after each window, from the leader's share of its core at each number of threads."""
    monkeypatch.setattr(cores, "time", clocks := Clocks())

    def run(watch, count, share=lambda threads: 1.0, stalled=0.0):
        threads = [watch.threads(0.0)]
        for _ in range(count):
            clocks.now += 0.1
            clocks.worked += 0.1 * share(threads[-1])
            threads.append(watch.threads(0.1 * stalled))
        return threads[1:]

    return run


def test_free_cores_are_all_used(windows):
    assert windows(cores.CoreWatch(64), 20, share=lambda threads: 0.9) == [64] * 20


def test_threads_are_halved_until_they_fit_and_more_are_seldom_tried(windows):
    threads = windows(cores.CoreWatch(8), 200, share=lambda threads: min(1.0, 2 / threads))
    assert threads[:2] == [4, 2]
    assert set(threads[2:]) == {2, 4} and threads.count(4) < 15


def test_waiting_for_stalled_threads_counts_as_lost_time(windows):
    assert windows(cores.CoreWatch(2), 1, stalled=0.5) == [1]


def test_the_threads_come_back_once_the_cores_are_free(windows):
    watch = cores.CoreWatch(4)
    assert windows(watch, 50, share=lambda threads: 1 / threads)[-1] < 4
    assert windows(watch, 25)[-1] == 4
