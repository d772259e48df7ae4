import httpx
import psutil
import pytest

from harness import free_port, made_up_messages, tamiz, value, wait_until


def started(rig, **settings):
    port = free_port()
    worker = rig.worker(processes=2, metrics_port=port, **settings)
    wait_until(lambda: worker.log.read_text().count('"starting"') == 2)
    children = psutil.Process(worker.pid).children()
    return worker, [each for each in children if "spawn_main" in each.cmdline()[-2]], port


def test_processes_answer_on_one_port_and_fail_as_one(rig):
    worker, (first, second), port = started(rig)
    metrics = httpx.get(f"http://127.0.0.1:{port}/metrics").text
    assert [metrics.count(f'tamiz_ready{{process="{number}"}}') for number in (0, 1)] == [1, 1]
    assert httpx.get(f"http://127.0.0.1:{port}/healthz").text == "ok\n"
    first.kill()
    assert worker.wait(40) == 1
    assert not second.is_running()
    assert "ended with status -9" in worker.log.read_text().splitlines()[-1]


def test_no_process_outlives_a_killed_command(rig):
    worker, children, _ = started(rig)
    worker.kill()
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), 40)
    assert len(children) == 2


def test_a_fault_that_all_processes_meet_is_told_once(rig):
    done = tamiz("worker", "--processes", 2, **rig.settings | {"model": "nothing"})
    assert (done.returncode, done.stderr.count("unknown model")) == (1, 1)


@pytest.mark.kafka
def test_processes_share_a_topic_and_stop_cleanly(rig):
    worker, _, _ = started(rig)
    rig.produce(made_up_messages(3000))
    rig.drain(worker)
    worker.terminate()
    assert (worker.wait(30), value(rig.engine, "SELECT sum(messages) FROM user_days")) == (0, 3000)
