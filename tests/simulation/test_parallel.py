"""Work that is dealt to processes."""

import multiprocessing
import os
import signal

import pytest

from podplan.cli import main
from podplan.simulation.exploring.parallel import fan_out


def divide(dividend, divisor):
    return dividend // divisor


def die_at(fatal, item):
    if item == fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    return item


def hold_the_first(others_done, item):
    if item == 199:
        others_done.set()
    return others_done.wait(30) if item == 0 else True


@pytest.mark.parametrize("workers", [2, 7])
def test_results_keep_their_order(workers):
    assert list(fan_out(divide, 10_000, range(1, 500), workers)) == [10_000 // each for each in range(1, 500)]
    assert not multiprocessing.active_children()


def test_a_slow_item_holds_up_no_other():
    assert all(fan_out(hold_the_first, multiprocessing.Event(), range(200), 2))


def test_an_error_comes_in_its_turn():
    results = fan_out(divide, 6, [1, 2, 0, 3], 2)
    assert [next(results), next(results)] == [6, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_stopping_early_ends_the_workers():
    results = fan_out(divide, 6, range(1, 100), 2)
    assert next(results) == 6
    results.close()
    assert not multiprocessing.active_children()


def test_a_killed_worker_is_one_clear_error(monkeypatch, capsys):
    monkeypatch.setattr(main.podplan, "main", lambda *_, **__: list(fan_out(die_at, 5, range(20), 2)))
    assert main.main([]) == 2
    assert capsys.readouterr().err.startswith("error: a worker process was killed, perhaps for lack of memory;")
    assert not multiprocessing.active_children()


def note_progress(others_done, item):
    others_done.set()
    return item


def test_the_other_workers_get_on_while_this_process_does_its_own_work():
    begun, seen = multiprocessing.Event(), []
    results = fan_out(note_progress, begun, range(5), 2, lambda: seen.append(begun.wait(30)))
    assert (list(results), seen) == ([0, 1, 2, 3, 4], [True])
