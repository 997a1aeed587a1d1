"""The cache of verdicts. A run that stores nothing new, and replaces no entry, was answered from it."""

import hashlib
import os
import resource
import shutil
import subprocess

import pytest
from commands import BIN, EXTENSION, source
from projects import HEAD, OVERRUN, SAFE, VERIFY, Project, kernel, script, tiles

CACHED = "--cache-dir=.cache"


def stored(folder):
    return {path: path.stat().st_ino for path in folder.rglob("*") if path.is_file()}


def misses(project, *arguments, **options):
    """How many entries a run writes. Its output must be that of a run without the cache."""
    before = stored(project.folder / ".cache")
    cached = project.run(VERIFY, *arguments, CACHED, **options)
    fresh = project.run(VERIFY, *arguments, "--no-cache")
    assert (cached.returncode, cached.stdout, cached.stderr) == (fresh.returncode, fresh.stdout, "")
    return len(stored(project.folder / ".cache").items() - before.items())


def test_edits_miss_unless_they_only_move_a_proof(tmp_path):
    asserting = kernel("asserts", SAFE).replace("    for", "    assert n > 4\n    for")
    text = source("mixed.py") + asserting
    project = Project(tmp_path, {"a.py": text})
    assert misses(project, "a.py") == 5
    assert misses(project, "a.py", "--format=json") == 0
    project.write({"a.py": "\n\n" + text, "b.py": text})
    assert misses(project, "a.py") == misses(project, "b.py") == 4
    for old, new in [("n - 1 - i", "n - i"), ("reverse", "flip"), ("tile", "stage"), ("float32(2)", "float32(3)")]:
        project.write({"b.py": text.replace(old, new)})
        assert misses(project, "b.py") == 1, new


def test_callees_and_imported_constants_count(tmp_path):
    module = (
        "from tvm_tirx.script import tirx as T\nfrom sizes import LAST\n\n@T.ir_module\nclass M:\n"
        "    @T.function(private=True)\n    def last() -> T.int32:\n        return LAST\n\n"
        "    @T.function\n    def f(Y: T.Tensor((4,), T.float32)):\n        Y[M.last()] = 0.0\n"
    )
    project = Project(tmp_path, {"a.py": module, "sizes.py": "LAST = 3"})
    assert (misses(project, "a.py"), project.run(VERIFY, "a.py", CACHED).returncode) == (1, 0)
    project.write({"sizes.py": "LAST = 4"})
    assert (misses(project, "a.py"), project.run(VERIFY, "a.py", CACHED).returncode) == (1, 1)
    other = "    @T.function\n    def g(Y: T.Tensor((4,), T.float32)):\n        Y[0] = 0.0\n"
    project.write({"a.py": module + other})
    assert misses(project, "a.py") == 1


def test_options_preconditions_and_the_configuration_count(tmp_path):
    project = Project(tmp_path, {"a.py": HEAD + tiles()})
    options = ["-j1", "--assume=n % 32 == 0", "--set=n=32", "--set=n=33", "--max-elements=99", "--strict-ptx"]
    for option in options:
        assert misses(project, "a.py", option) == 1, option
    for configuration in ["set = {n = 64}", 'ignore = ["out-of-bounds"]', 'assume = ["n == 0"]']:
        project.configure(configuration)
        assert misses(project, "a.py") == 1, configuration
    project.write({"a.py": HEAD + tiles() + "    # tirx: assume n < 64\n"})
    assert misses(project, "a.py") == 1


def test_the_build_and_its_extensions_count(tmp_path):
    project = Project(tmp_path, {"a.py": script(SAFE)})
    extension = shutil.copy(EXTENSION, tmp_path / "extension.so")
    assert [misses(project, "a.py", *load) for load in ([], ["--load", extension], ["--load", extension])] == [1, 1, 0]
    project.write({"extension.so": extension.read_bytes() + b"\0"})
    assert misses(project, "a.py", "--load", extension) == 1
    libraries = os.environ.get("LD_PRELOAD", "") + " libresolv.so.2"
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    assert misses(project, "a.py", env={**os.environ, "LD_PRELOAD": libraries, "ASAN_OPTIONS": sanitizer}) == 1


def test_damaged_entries_are_replaced(tmp_path):
    project = Project(tmp_path, {"a.py": HEAD + kernel("safe", SAFE) + kernel("faulty", OVERRUN), "precious": "kept"})
    assert misses(project, "a.py") == 2
    paths = sorted(stored(tmp_path / ".cache"))
    first, second = (path.read_bytes() for path in paths)
    flipped = [whole[:64] + bytes([whole[64] ^ 3]) + whole[65:] for whole in (first, second)]
    for damage in [(second, first), (b"", second[:-1]), flipped, (first + b"\0", bytes(1 << 20))]:
        for path, content in zip(paths, damage, strict=True):
            path.write_bytes(content)
        assert misses(project, "a.py") == 2
    for path in paths:
        path.unlink()
    os.mkfifo(paths[0])
    paths[1].symlink_to(tmp_path / "precious")
    assert (misses(project, "a.py"), project.read("precious")) == (2, "kept")


def test_a_cache_that_cannot_be_written_changes_nothing(tmp_path):
    project = Project(tmp_path, {"a.py": script(OVERRUN)})
    assert misses(project, "a.py", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))) == 0
    shutil.rmtree(tmp_path / ".cache")
    project.write({".cache": "a file"})
    assert misses(project, "a.py") == 0


@pytest.mark.parametrize("limit", ["--timeout=0.001", "--max-memory=1M"])
def test_what_a_limit_stopped_is_not_stored(tmp_path, limit):
    project = Project(tmp_path, {"a.py": script(*(f"Y[i] = X[(i * i + {k}) % n]" for k in range(300)))})
    report = project.check(VERIFY, "a.py", CACHED, limit)
    assert (report.status, stored(tmp_path / ".cache")) == (3, {})


def test_concurrent_runs(tmp_path):
    project = Project(tmp_path, {"a.py": source("mixed.py")})
    running = [subprocess.Popen([BIN / VERIFY, "a.py", CACHED], cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(6)]
    assert {each.communicate()[0].decode() for each in running} == {project.run(VERIFY, "a.py").stdout}
    assert (len(stored(tmp_path / ".cache")), misses(project, "a.py")) == (4, 0)


def test_a_full_bucket_drops_what_was_used_longest_ago(tmp_path):
    project = Project(tmp_path, {"a.py": script(SAFE)})
    misses(project, "a.py")
    (entry,) = stored(tmp_path / ".cache")
    entry.rename(entry.with_name("not ours"))
    others = [entry.with_name(hashlib.sha256(bytes([age])).hexdigest()) for age in range(100)]
    for age, other in enumerate(others):
        other.touch()
        os.utime(other, (1000 - age, 1000 - age))
    misses(project, "a.py")
    assert set(entry.parent.iterdir()) == {entry, entry.with_name("not ours"), *others[:63]}


@pytest.mark.parametrize(
    ("variables", "arguments", "folder"),
    [
        ({}, [], "home/.cache/tirx"),
        ({"XDG_CACHE_HOME": "{}/xdg"}, [], "xdg/tirx"),
        ({"XDG_CACHE_HOME": "relative"}, [], "home/.cache/tirx"),
        ({"TIRX_CACHE_DIR": "{}/named"}, [], "named"),
        ({"TIRX_CACHE_DIR": "{}/named", "TIRX_NO_CACHE": "1"}, ["--cache-dir=../given"], "repository/../given"),
        ({"TIRX_NO_CACHE": "1"}, [], None),
        ({}, ["--no-cache", "--cache-dir=given"], None),
    ],
)
def test_where_it_lives(tmp_path, variables, arguments, folder):
    project = Project(tmp_path / "repository", {"a.py": script(SAFE)})
    environment = {"HOME": str(tmp_path / "home")} | {name: value.format(tmp_path) for name, value in variables.items()}
    assert project.run(VERIFY, "a.py", *arguments, env=environment).returncode == 0
    written = [path.parents[2] for path in stored(tmp_path) if path.name != "a.py"]
    assert written == ([(tmp_path / folder).resolve()] if folder else [])
