"""Real Dask schedulers and workers on loopback. The batch queue is a stand-in: three scripts."""

import os
import signal
from operator import attrgetter

import pytest

import trimtab as tt
from tests.running.helpers import alive, assert_all_good, good, make_study, script, words
from trimtab.runners import batch, queues
from trimtab.runners.processes import end_marked, new_mark

# The first execution kills the Dask worker above its supervisor, and would then run for ever.
KILL_WORKER = """if mkdir {0}/once; then echo $$ > {0}/victim
kill -9 $(ps -o ppid= -p $PPID); exec sleep 90; fi"""


def test_a_worker_killed_in_mid_run_takes_its_simulator_along(new_cluster, tmp_path, capsys):
    study = make_study(tmp_path / "wing.trimtab")
    with new_cluster(2) as client:
        cluster = tt.Cluster(address=client.scheduler.address)
        study.optimize(script(KILL_WORKER.format(tmp_path) + "; sleep 0.3"), 6, executor=cluster)
        assert len(client.nthreads()) == 1
    assert_all_good(study, 6)
    assert not alive(*words(tmp_path / "victim"))
    assert "Lost the worker" in capsys.readouterr().err


def test_a_scheduler_without_workers_is_reported(new_cluster):
    study = make_study()
    with new_cluster(0) as client, pytest.raises(tt.SimulatorError, match="No worker came in"):
        study.optimize(good, 4, executor=tt.Cluster(address=client.scheduler.address, wait=0.6))
    study.optimize(good, 4)
    assert_all_good(study, 4)


@pytest.fixture
def queue(tmp_path, monkeypatch):
    """Return a function that installs the three commands, and gives settings for that queue."""
    mark = new_mark()
    monkeypatch.setattr(batch, "_ROLL_CALL_EVERY", 0.05)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(sbatch=None, squeue="exit 1", first="", **settings):
        job = tmp_path / "job$$"
        start = (
            f"cp $1 {job}; {mark}=1 bash {job} > {job}.log 2>&1 & echo $! | tee -a {tmp_path}/jobs"
        )
        cancel = f"echo $1 >> {tmp_path}/cancelled" + (
            "" if sbatch else "; kill $1 2> /dev/null; true"
        )
        scripts = {"sbatch": first + (sbatch or start), "scancel": cancel, "squeue": squeue}
        for name, body in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        return tt.Cluster(
            "slurm", host="127.0.0.1", memory="1GB", **{"walltime": "1h", "wait": 60} | settings
        )

    yield install
    end_marked(mark)


def test_jobs_that_die_or_run_short_of_walltime_are_replaced(queue, tmp_path, capsys):
    study = make_study(tmp_path / "wing.trimtab")
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    # With this timeout, a job has time for one run only.
    body = KILL_WORKER.format(tmp_path) + "; echo $OMP_NUM_THREADS > threads; sleep 0.2"
    study.optimize(script(body, timeout=3479.9), 2, executor=queue(cores=3))
    assert_all_good(study, 2)
    assert signal.getsignal(signal.SIGINT) is on_ctrl_c  # importing dask-jobqueue replaces it
    said = capsys.readouterr().err
    assert "was lost; submitting another" in said and "too little walltime" in said
    assert len(words(tmp_path / "jobs")) == 3
    assert set(words(tmp_path / "cancelled")) == set(words(tmp_path / "jobs"))
    assert words(f"{study.trials[0].folder}/threads") == ["3"]
    job = next(tmp_path.glob("job[0-9]*[0-9]")).read_text()
    assert "-t 01:00:00" in job and "tls://127.0.0.1:" in job
    assert "The job at tls://127.0.0.1:" in said


def test_a_job_that_leaves_the_queue_without_connecting_is_replaced(queue, tmp_path, capsys):
    first = f"if mkdir {tmp_path}/once; then echo 7; exit; fi; "  # which never starts
    squeue = f"if mkdir {tmp_path}/seen; then echo 7; else cat {tmp_path}/jobs; true; fi"
    study = make_study(tmp_path / "wing.trimtab")
    study.optimize(good, 2, executor=queue(first=first, squeue=squeue))
    assert_all_good(study, 2)
    assert len(words(tmp_path / "jobs")) == 1
    assert capsys.readouterr().err.count("ended before they connected") == 1


def test_jobs_that_all_die_at_once_stop_the_study_without_the_long_wait(queue, tmp_path):
    log = tmp_path / "wing.runs" / "jobs" / "trimtab-$$.err"
    cluster = queue(f"echo 'module: not found' > {log}; echo $$", squeue="true")
    with pytest.raises(tt.SimulatorError, match=r"(?s)6 jobs in a row.*module: not found"):
        make_study(tmp_path / "wing.trimtab").optimize(good, 4, workers=2, executor=cluster)


def test_a_job_that_the_queue_never_lists_is_not_taken_for_dead(queue, tmp_path):
    cluster = queue(f"echo 7 | tee -a {tmp_path}/jobs", squeue="true", wait=0.6)
    with pytest.raises(tt.SimulatorError, match="No worker came"):
        make_study(tmp_path / "wing.trimtab").optimize(good, 4, executor=cluster)
    assert words(tmp_path / "jobs") == ["7"]


@pytest.mark.parametrize(
    ("kind", "listing"),
    [
        ("pbs", "head:\nJob ID  Username\n------- --------\n41.head ann\n42.head ann"),
        ("sge", "job-ID  prior name\n------\n     41 0.555 trimtab\n     42 0.000 trimtab"),
    ],
)
def test_job_ids_are_read_from_qstat(kind, listing, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    settings = tt.Cluster(kind, memory="1GB", walltime="1h")
    assert queues.listed_jobs(settings) is None
    (tmp_path / "qstat").write_text(f"#!/bin/sh\necho '{listing}'\n")
    (tmp_path / "qstat").chmod(0o755)
    assert queues.listed_jobs(settings) == {"41", "42"}


@pytest.mark.parametrize("squeue", ["echo 7", "exit 1"])
def test_jobs_that_never_connect_are_reported_with_their_logs(squeue, queue, tmp_path):
    logs = tmp_path / "wing.runs" / "jobs"
    cluster = queue(f"echo 'module: not found' > {logs}/trimtab-7.err; echo 7", squeue, wait=0.6)
    study = make_study(tmp_path / "wing.trimtab")
    with pytest.raises(tt.SimulatorError, match=f"(?s)No worker came.*{logs}.*module: not found"):
        study.optimize(good, 4, executor=cluster)
    assert words(tmp_path / "cancelled") == ["7"]
    assert len(study.trials) == 0


def test_a_queue_s_refusal_is_shown(queue, tmp_path):
    cluster = queue("echo 'invalid partition specified' >&2; exit 1")
    with pytest.raises(tt.SimulatorError, match="did not take the job: invalid partition"):
        make_study(tmp_path / "wing.trimtab").optimize(good, 4, executor=cluster)


def test_a_run_that_cannot_fit_in_a_job_is_refused(queue, tmp_path):
    with pytest.raises(tt.InputError, match="walltime of 1 h"):
        make_study(tmp_path / "wing.trimtab").optimize(good, 4, timeout="2h", executor=queue())
    assert not words(tmp_path / "jobs")


@pytest.mark.parametrize(
    ("kind", "job", "line"),
    [
        ("slurm", "slurm.SLURMJob", "#SBATCH -t 26:30:00"),
        ("pbs", "pbs.PBSJob", "#PBS -l walltime=26:30:00"),
        ("sge", "sge.SGEJob", "#$ -l h_rt=26:30:00"),
    ],
)
def test_each_queue_gets_a_script_in_its_own_terms(kind, job, line, tmp_path):
    settings = tt.Cluster(
        kind,
        walltime="1d 2h 30m",
        memory="8GB",
        cores=4,
        account="wings",
        setup=["module load foam"],
    )
    options = queues.jobqueue_options(settings, tmp_path)
    scheduler = options.pop("scheduler_options")
    assert scheduler["host"] and scheduler["dashboard_address"] == "127.0.0.1:0"
    for of_cluster in ("security", "shared_temp_directory", "silence_logs"):
        del options[of_cluster]
    text = attrgetter(job)(queues.import_jobqueue())("tcp://127.0.0.1:1", **options).job_script()
    assert line in text and " wings\n" in text and "module load foam\n" in text
    assert "--nworkers" not in text and "--protocol tls" in text and "tls://" not in text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "either a kind"),
        ({"kind": "slrum"}, "Did you mean 'slurm'"),
        ({"kind": "slurm", "memory": "1GB"}, "walltime and memory"),
        ({"kind": "slurm", "memory": "1GB", "walltime": 30}, "different units"),
        ({"kind": "slurm", "memory": "1GB", "walltime": "30:00"}, "cluster.walltime is '30:00'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(tt.InputError, match=message):
        tt.Cluster(**settings)
