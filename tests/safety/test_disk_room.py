"""A recording leaves the disk to the job."""

import pytest
from comparing import need
from training import run_job, script, steps

OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")


@pytest.fixture
def on_disk(tmp_path):
    """Runs a job whose recording, like ./disk/checkpoint, is on a disk of that many megabytes."""
    need(*OWN_MOUNTS, "mount", "-t", "tmpfs", "none", "/mnt", reason="cannot mount a tmpfs")

    def on_disk(megabytes, body):
        shell = f"mkdir disk; mount -t tmpfs -o size={megabytes}m none disk; "
        shell += '"$@" && cp -r disk/recording .'
        outside = (*OWN_MOUNTS, "sh", "-c", shell, "sh")
        recording = run_job(
            tmp_path,
            *script(tmp_path, body),
            output="disk/recording",
            outside=outside,
            GPUSIM_LAUNCH_US=0,
        )
        recording.path = tmp_path / "recording"
        return recording

    return on_disk


BUSY = """
    import glob
    def used():
        return sum(os.stat(name).st_size for name in glob.glob("disk/recording/*/*.gpuwhy"))
    def launch_many(steps):
        for _ in range(steps):
            for _ in range(100):
                work(1000)
            wait()
"""


def test_a_checkpoint_that_fits_alone_still_fits(on_disk):
    on_disk(
        4, BUSY + "    launch_many(3000)\n    open('disk/checkpoint', 'wb').write(bytes(3_500_000))"
    )


def test_room_is_given_back_when_the_disk_runs_low(on_disk):
    body = """
    while used() < 1_000_000:
        launch_many(100)
    with open("disk/checkpoint", "wb") as file:
        file.write(bytes(56_000_000))
    while used() > 500_000:
        train(5)
    """
    assert on_disk(60, BUSY + body).report()["devices"][0]["kernels"] > 50_000


def test_recording_goes_on_when_a_full_disk_has_room_again(on_disk):
    body = """
    train(30)
    try:
        open("disk/checkpoint", "wb").write(bytes(9 << 20))
    except OSError:
        train(100)
    os.unlink("disk/checkpoint")
    train(100, 0.03)
    """
    report = on_disk(8, body).report()
    assert report["verdict"] == "gpu_starved" and steps(report) > 80
