"""What `meson install` leaves works on its own: the commands, the headers, and the libraries through pkg-config."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from commands import BIN, KERNELS

BUILD = BIN.parent
ROOT = KERNELS.parents[2]
COMPILERS = {
    "c": [*shlex.split(os.environ.get("CC", "cc")), "-std=c17", "-x", "c"],
    "c++": [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", "-x", "c++"],
}
PACKAGES = ["tirx-analyzer", "tirx-verifier"]
STRICT = ["-Wall", "-Wextra", "-Werror"]
SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
PRINTED = "Add\n├── a: x\n└── b: IntImm(value=1)\nequal\n1 statement\nproved\n"
PAIR = 'PairType(note="made", weight=0.5)\n└── first: PrimType(dtype=int32)\n'


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installation:
    """A tree that is not where it was configured to be, which its parts must not mind."""

    def __init__(self, folder):
        output_of("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "stage")
        options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
        options = {option["name"]: option["value"] for option in options}
        self.folder = folder
        self.prefix = folder / "stage" / options["prefix"].lstrip("/")
        self.bin, self.lib, self.include = (self.prefix / options[key] for key in ("bindir", "libdir", "includedir"))
        self.extension = self.build("c", ROOT / "tests/storage/extension.c", "-shared", "-fPIC", *self.flags("tirx"))

    def flags(self, *arguments):
        command = ["pkg-config", f"--define-variable=prefix={self.prefix}", "--cflags", "--libs", *arguments]
        return shlex.split(output_of(*command, env={**os.environ, "PKG_CONFIG_PATH": str(self.lib / "pkgconfig")}))

    def build(self, language, source, *flags):
        copy = Path(shutil.copy(source, self.folder))
        built = self.folder / f"{copy.stem}-{language}"
        output_of(*COMPILERS[language], *STRICT, copy, "-x", "none", "-o", built, *flags, cwd=self.folder)
        return built


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installed"))


@pytest.mark.parametrize("language", COMPILERS)
def test_each_public_header_compiles_alone(installed, language):
    headers = sorted(installed.include.rglob("*.h"))
    written = [path for library in ("libtirx", "sym", "verifier") for path in ROOT.glob(f"{library}/include/*/*.h")]
    public = {path.relative_to(path.parents[1]) for path in written} - {Path("tirx/python.h"), Path("tirx/notes.h")}
    assert {header.relative_to(installed.include) for header in headers} == public
    assert [header.name for header in headers if "TIRX_BEGIN_DECLS" not in header.read_text()] == [
        "node_table.h",
        "op_table.h",
        "lint_rules.h",
    ]
    output_of(*COMPILERS[language], *STRICT, "-fsyntax-only", "-I", installed.include, *headers)


@pytest.mark.parametrize("language", COMPILERS)
@pytest.mark.parametrize(("order", "member"), [(1, "predicate"), (-1, "values")])
def test_the_public_headers_compile_together(installed, language, order, member, tmp_path):
    headers = sorted(installed.include.rglob("*.h"))[::order]
    text = "".join(f"#include <{header.relative_to(installed.include)}>\n" for header in headers)
    (tmp_path / "all.h").write_text(text + f"enum {{ OFFSET = offsetof(sym_domain, {member}) }};\n")
    output_of(*COMPILERS[language], *STRICT, "-fsyntax-only", "-I", installed.include, tmp_path / "all.h")


@pytest.mark.parametrize("language", COMPILERS)
def test_a_program_builds_through_pkg_config_and_does_not_leak(installed, language):
    program = installed.build(language, ROOT / "tests/install/program.c", *SANITIZED, *installed.flags(*PACKAGES))
    environment = {"LD_LIBRARY_PATH": installed.lib, "ASAN_OPTIONS": "detect_leaks=1"}
    assert output_of(program, installed.extension, env=environment) == PRINTED + PAIR


def test_a_program_links_the_static_libraries(installed):
    flags = installed.flags("--static", *PACKAGES)
    flags = [f"-l:lib{flag[2:]}.a" if flag.startswith("-ltirx") else flag for flag in flags]
    program = installed.build("c", ROOT / "tests/install/program.c", *SANITIZED, *flags)
    assert "libtirx" not in output_of("ldd", program)
    assert output_of(program, env={}) == PRINTED


def test_an_extension_can_be_cxx(installed):
    source = installed.folder / "sources/answer.cpp"
    source.parent.mkdir()
    source.write_text(
        "#include <tirx/extension.h>\n"
        "static tirx_pass pass;\n"
        "TIRX_EXTENSION([](tirx_ctx *ctx) {\n"
        '    pass.name = "from-cxx";\n'
        "    pass.run_module = [](const tirx_pass_run *, const tirx_node *module) { return module; };\n"
        "    return tirx_register_pass(ctx, &pass);\n"
        "});\n"
    )
    library = installed.build("c++", source, "-shared", "-fPIC", "-fvisibility=hidden", *installed.flags("tirx"))
    assert "from-cxx" in output_of(installed.bin / "tirx-opt", "--load", library, "--list-passes", env={})


def test_the_commands_need_no_checkout_and_share_their_registries(installed):
    for command in installed.bin.iterdir():
        libraries = output_of("ldd", command, env={"PATH": os.environ["PATH"]})
        assert "not found" not in libraries and str(BUILD) not in libraries and ".deps" not in libraries
    load, stored = ["--load", installed.extension], installed.folder / "safe.json"
    output_of(installed.bin / "tirx-opt", *load, KERNELS / "safe.py", "--passes", "probe-blur", "-o", stored, env={})
    assert "probe.blur" in stored.read_text()
    assert "1 proved" in output_of(installed.bin / "tirx-verify", *load, stored, env={})
    assert "1 clean" in output_of(installed.bin / "tirx-run", *load, stored, "--set", "n=3", env={})
