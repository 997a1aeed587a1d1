"""Every proved kernel of the corpus compiles to a cubin, and those without inline PTX compute what they should."""

import ast
import random
import re

import numpy as np
import pytest
from commands import run as run_interpreter
from emulation import Call, Emulated, mismatch
from libraries import Run, interpret
from scripts import Member, compile_script, join_corpus, need_nvrtc, proved_kernels, run_nvcc, text_of

MEMBERS = proved_kernels()
PLAIN = [member for member in MEMBERS if not re.search(r"T\.ptx|Pipeline", member.kernel.path.read_text("utf-8"))]
USUAL_SIZES = "m=3,n=19,k=5,start=2,blocks=2"  # For those that state none.
# The parameter that gives the distance between the rows of each matrix with a layout.
PITCHES = {"swiglu_strided": {"Gate": "in_stride", "Up": "in_stride", "Out": "out_stride"}}


def kernels_in(text: str) -> list[str]:
    return re.findall(r"__global__ .* (\w+)\(", text)


@pytest.fixture(scope="module", params=["sm_90a", "sm_100a"])
def arch(request):
    return request.param


def members_for(arch: str) -> list[Member]:
    return [member for member in MEMBERS if ('"sm_100a"' in member.text) == (arch == "sm_100a")]


@pytest.fixture(scope="module")
def script(tmp_path_factory, arch):
    return join_corpus(members_for(arch), tmp_path_factory.mktemp("corpus") / "corpus.py")


@pytest.fixture(scope="module")
def text(script, arch):
    text = text_of(script, f"--arch={arch}")
    assert len(kernels_in(text)) >= len(members_for(arch)) > {"sm_90a": 100, "sm_100a": 2}[arch]
    return text


def assert_holds_all(cubin, text):
    image = cubin.read_bytes()
    assert image.startswith(b"\x7fELF")
    assert [name for name in kernels_in(text) if f".text.{name}\0".encode() not in image] == []


def test_nvrtc_compiles_all(script, text, arch, tmp_path):
    need_nvrtc()
    done = compile_script(script, f"--arch={arch}", "-o", tmp_path / "corpus.cubin")
    assert done.returncode == 0, done.stderr
    assert_holds_all(tmp_path / "corpus.cubin", text)


def test_nvcc_compiles_all(text, arch, tmp_path):
    (tmp_path / "corpus.cu").write_text(text, encoding="utf-8")
    done = run_nvcc(tmp_path / "corpus.cu", "-cubin", f"-arch={arch}", "-o", tmp_path / "corpus.cubin")
    assert (done.returncode, done.stderr) == (0, "")
    assert_holds_all(tmp_path / "corpus.cubin", text)


def is_hash_table(member: Member) -> bool:
    return member.kernel.name == "hash_insert"


def inputs_of(member: Member) -> list[dict]:
    """The stated sizes first, and then others: empty, single, and off by one."""
    scalars = {name: 0.75 if "float" in dtype else 3 for name, dtype in re.findall(r"(\w+): T\.(\w+\d)\b", member.text)}
    sizes = {name: int(size) for name, size in re.findall(r"(\w+)=(\d+)\b(?!\.)", member.kernel.sizes or USUAL_SIZES)}
    draw = random.Random(member.kernel.name)
    changed = [{draw.choice(list(sizes)): 0}, dict.fromkeys(sizes, 1), {name: size + 1 for name, size in sizes.items()}]
    changed += [{name: max(size - 1, 0)} for name, size in sizes.items()][-2:]
    inputs = [scalars | sizes | change for change in [{}, *changed]]
    return (
        [each | {"Table": np.zeros(each["capacity"], "int32")} for each in inputs] if is_hash_table(member) else inputs
    )


def with_pointers(member: Member, inputs: dict) -> Run:
    """A raw pointer has no shape, so it gets the elements up to the last that the interpreter touches."""
    params = re.findall(r"(\w+): T\.(Ptr\(T\.)?(\w+)", re.search(r"\((.*?)\):\n", member.text, re.S)[1])
    options = [f"--print={name}" if is_pointer else f"--set={name}={inputs[name]}" for name, is_pointer, _ in params]
    done = run_interpreter(f"{member.kernel.path}::{member.kernel.name}", "--fill=ascending", *options)
    run = Run(member.kernel.path, member.kernel.name, inputs, stopped=done.stdout if done.returncode else None)
    for name, is_pointer, dtype in params if not run.stopped else ():
        if is_pointer:
            run.results[name] = np.array(ast.literal_eval(re.search(f"^{name} = (.*)", done.stdout, re.M)[1]), dtype)
        run.arguments[name] = np.arange(len(run.results[name]), dtype=dtype) if is_pointer else inputs[name]
    return run


def takes_pointers(member: Member) -> bool:
    return "." not in member.kernel.name and "T.Ptr" in member.text


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """The runs of each kernel that meet its preconditions, and what the text makes of them."""
    folder = tmp_path_factory.mktemp("emulated")
    emulated = Emulated(join_corpus(PLAIN, folder / "corpus.py"), folder)
    runs = [
        (member, with_pointers(member, inputs) if takes_pointers(member) else Run(kernel.path, kernel.name, inputs))
        for member in PLAIN
        for kernel in [member.kernel]
        for inputs in inputs_of(member)
    ]
    interpret(run for member, run in runs if not takes_pointers(member))
    runs = [(member, run) for member, run in runs if not run.stopped]
    calls = [
        Call(member.symbols, run.arguments, {name: run.inputs[by] for name, by in PITCHES.get(run.kernel, {}).items()})
        for member, run in runs
    ]
    return [(*pair, outcome) for pair, outcome in zip(runs, emulated.call(calls), strict=True)]


def test_the_others_have_inline_ptx(text, arch):
    bodies = text.split('extern "C" __global__')[1:]
    assert sum("asm" not in body for body in bodies) == sum(
        max(1, member.text.count("device_entry")) for member in members_for(arch) if member in PLAIN
    )


def as_set(arrays: dict) -> dict:
    """Where a key lands in a hash table depends on which thread is first. The key 0 leaves its slot free."""
    keys, slots = arrays["Table"][arrays["Slots"]], arrays["Slots"]
    return {
        "Table": np.sort(arrays["Table"]),
        "Slots": np.where((slots < 0) | (arrays["Keys"] == 0), arrays["Keys"], keys),
    }


@pytest.mark.parametrize("member", PLAIN, ids=lambda member: str(member.kernel))
def test_text_matches_the_interpreter(member, outcomes):
    own = [(run, outcome) for each, run, outcome in outcomes if each is member]
    assert own and str(own[0][0].inputs) == str(inputs_of(member)[0]), "the interpreter rejects its stated sizes"
    for run, outcome in own:
        assert not isinstance(outcome, str), f"{run}: {outcome}"
        if is_hash_table(member):
            outcome, run.results = as_set(outcome), as_set(run.results)
        for name, expected in run.results.items():
            if expected.dtype.kind == "f" and re.search("atomic_add|sigmoid", member.text):
                np.testing.assert_allclose(outcome[name], expected, rtol=1e-5, atol=1e-5, err_msg=str(run))
                outcome[name] = expected
        assert mismatch(run, outcome) is None
