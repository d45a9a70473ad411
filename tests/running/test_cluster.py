"""Shards, and a real dask scheduler with workers on loopback."""

import json
import shutil
import subprocess

import psutil


def test_shards_fill_stores_that_a_read_only_gate_judges(project):
    project.gate("--gate-accept", "--gate-store", "elsewhere", cases=10)
    project.calls()
    for part in (1, 2, 3):
        if part == 3:
            assert "lacks 3 of 10 fits" in project.gate("--gate-read-only", cases=10, status=1)
        shard = ["--shard", f"{part}/3", "--store", f"store{part}", "--workers", 1]
        project.command("fitgate", "run", "toy/quiet", "--fitter", "mine:fit", "--cases", 10, *shard)
        shutil.copytree(project.folder / f"store{part}", project.folder / ".fitgate", dirs_exist_ok=True)
    judged = project.gate("--gate-read-only", cases=10)
    assert "1 pass" in judged
    assert "10 of 10 fits were stored by" in judged
    assert len(project.calls()) == 10
    project.fitter("# edited")
    assert "lacks 10 of 10 fits" in project.gate("--gate-read-only", cases=10, status=1)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(project, tmp_path):
    project.fitter("time.sleep(float(os.environ.get('PAUSE', 0))); value = value + rng.normal(0, 0.01)")
    local = project.run("--store", "local", cases=40)
    project.calls()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    found = tmp_path / "scheduler.json"
    services = [
        project.start("dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", found, **quiet)
    ]
    try:
        project.wait_for(lambda: found.exists() and found.read_text().rstrip().endswith("}"))
        address = json.loads(found.read_text())["address"]
        homes = [tmp_path / "a", tmp_path / "b"]  # each worker has a copy of the code, and no other file
        for home in homes:
            home.mkdir()
            shutil.copy(project.folder / "mine.py", home)
            words = ["dask", "worker", address, *loopback, "--nthreads", 1, "--no-nanny"]
            services.append(project.start(*words, cwd=home, env=project.env | {"PAUSE": "0.1"}, **quiet))
        words = [
            "fitgate",
            "run",
            "toy/quiet",
            "--fitter",
            "mine:fit",
            "--cases",
            40,
            "--json",
            "--scheduler",
            address,
        ]
        client = project.start(*words)
        project.wait_for(lambda: (homes[0] / "calls").exists() or client.poll() is not None)
        orphans = psutil.Process(services[1].pid).children(recursive=True)
        services[1].kill()
        stdout, stderr = client.communicate(timeout=300)
        assert client.returncode == 0, stderr
        assert json.loads(stdout)[0]["metrics"] == local["metrics"]
        assert not project.calls()
        assert all((home / "calls").exists() for home in homes)
        assert not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in orphans)

        source = (project.folder / "mine.py").read_text()
        project.fitter("# edited here, but not on the worker")
        assert "a worker has other code" in project.command(*words, status=2)

        project.write("mine.py", source)
        (homes[1] / "calls").unlink()
        client = project.start(*words)
        project.wait_for((homes[1] / "calls").exists)
        services[0].kill()
        stderr = client.communicate(timeout=300)[1]
        assert (client.returncode, "lost the dask cluster" in stderr) == (2, True), stderr
    finally:
        for service in services:
            service.kill()
            service.wait()
