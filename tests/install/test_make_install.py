"""`make install`, `make uninstall` and `gpuwhy library-path`."""

import shutil

import pytest
from harness import COMMAND, LIBRARY, ROOT, run
from installing import INSTALLED, OWN_MOUNTS, check_installed, files_in, make, need_own_mounts

IS_LOADED = "LD_PRELOAD=libgpuwhy.so grep -q libgpuwhy.so /proc/self/maps"


def test_destdir_holds_everything_and_can_be_moved(tmp_path):
    stage = tmp_path / "a stage"
    assert make("install", f"DESTDIR={stage}", "PREFIX=/opt/tools").stdout == ""
    assert files_in(stage) == {f"opt/tools/{file}" for file in INSTALLED}
    check_installed((stage / "opt/tools").rename(tmp_path / "moved"), tmp_path)


def test_a_users_prefix_gets_advice_that_works_and_uninstalls_cleanly(tmp_path):
    settings = ("PREFIX=~/tools", "LDCONFIG=")
    advice = make("install", *settings, HOME=tmp_path).stdout.splitlines()
    exports = "\n".join(line for line in advice if line.startswith("  export "))
    result = run("sh", "-ec", f"{exports}\n{IS_LOADED}\ngpuwhy library-path", cwd=tmp_path)
    assert result.stdout == f"{tmp_path}/tools/lib/libgpuwhy.so\n"
    make("uninstall", *settings, HOME=tmp_path)
    assert files_in(tmp_path / "tools") == set()


def as_root_of_a_copy(script, tmp_path):
    """Runs it where changes to the loader's settings and to the prefixes go nowhere."""
    need_own_mounts()
    preparation = f"""
        cp -a /etc/ld.so.* /etc/alternatives {tmp_path}/ 2>/dev/null || true
        mount --bind {tmp_path} /etc
        for folder in /usr/local/bin /usr/local/lib /usr/local/share /mnt /var/cache; do
            mount -t tmpfs -o mode=755 none $folder
        done
    """
    return run(*OWN_MOUNTS, "sh", "-ec", preparation + script, cwd=ROOT, MAKEFLAGS="")


@pytest.mark.parametrize("prefix", ["", "PREFIX=/mnt/tools"])
def test_after_roots_install_the_bare_name_loads(prefix, tmp_path):
    script = f"""
        make -s install {prefix}
        {IS_LOADED}
        make -s uninstall {prefix}
        if {IS_LOADED}; then exit 1; fi
    """
    assert "LD_LIBRARY_PATH" not in as_root_of_a_copy(script, tmp_path).stdout
    assert not (tmp_path / "ld.so.conf.d/gpuwhy.conf").exists()


def test_the_loader_is_never_sent_to_a_folder_that_others_can_write(tmp_path):
    script = "mkdir -m 1777 /mnt/shared; make -s install PREFIX=/mnt/shared/tools"
    assert "LD_LIBRARY_PATH" in as_root_of_a_copy(script, tmp_path).stdout
    assert not (tmp_path / "ld.so.conf.d/gpuwhy.conf").exists()


def test_library_path_follows_a_link_to_the_command(tmp_path):
    (tmp_path / "link").symlink_to(COMMAND)
    assert run(tmp_path / "link", "library-path", cwd=tmp_path).stdout == f"{LIBRARY}\n"


def test_library_path_prints_nothing_that_would_not_load(tmp_path):
    folder = tmp_path / "with space"
    folder.mkdir()
    command = shutil.copy(COMMAND, folder)
    missing = run(command, "library-path", cwd=tmp_path, status=1)
    assert (missing.stdout, "libgpuwhy.so is not" in missing.stderr) == ("", True)
    shutil.copy(LIBRARY, folder)
    spaced = run(command, "library-path", cwd=tmp_path, status=1)
    assert (spaced.stdout, "a space or colon" in spaced.stderr) == ("", True)
    run(command, "library-path", "extra", cwd=tmp_path, status=2)
