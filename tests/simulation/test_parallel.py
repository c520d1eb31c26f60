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


def note_the_last(others_done, item):
    if item == 49:
        others_done.set()
    return item


def test_the_other_workers_get_on_for_as_long_as_this_process_does_its_own_work():
    done, seen = multiprocessing.Event(), []
    results = fan_out(note_the_last, done, range(50), 2, lambda: seen.append(done.wait(30)))
    assert (list(results), seen) == (list(range(50)), [True])


def count_call(calls, item):
    with calls.get_lock():
        calls.value += 1
    return item


@pytest.mark.parametrize("workers", [2, 5])
def test_each_item_is_done_once_however_far_the_others_have_got(workers):
    calls = multiprocessing.Value("i")
    assert list(fan_out(count_call, calls, range(2000), workers, lambda: None)) == list(range(2000))
    assert calls.value == 2000


def test_a_worker_that_is_killed_during_this_process_s_own_work_is_noticed():
    with pytest.raises(ChildProcessError):
        list(fan_out(die_at, 0, range(20), 2, lambda: None))
