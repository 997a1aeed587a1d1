project(
  'tirx',
  'c',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['c_std=c17', 'warning_level=2', 'buildtype=debugoptimized'],
)

fs = import('fs')
cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DTIRX_VERSION="@0@"'.format(meson.project_version()), language: 'c')
add_project_arguments(
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla'),
  language: 'c',
)

# A library's calls of its own functions stay direct, and can be inlined.
add_project_arguments(cc.get_supported_arguments('-fno-semantic-interposition'), language: 'c')

libdl = cc.find_library('dl', required: false)
libm = cc.find_library('m')
isl = dependency('isl', version: '>=0.25', method: 'pkg-config', required: false)
json_c = dependency('json-c', method: 'pkg-config', required: false)
threads = dependency('threads')
utf8proc = dependency('libutf8proc', method: 'pkg-config', required: false)
if not isl.found() or not json_c.found() or not utf8proc.found()
  error(
    'The build needs isl 0.25 or newer, json-c and utf8proc. On Debian and Ubuntu:',
    'apt-get install build-essential pkg-config libisl-dev libjson-c-dev libutf8proc-dev',
  )
endif

is_wheel = get_option('wheel')
z3_root = get_option('z3_root')
ffi_root = meson.project_source_root() / get_option('tvm_ffi_root')
if is_wheel
  python = import('python').find_installation()
  locate = 'import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]).submodule_search_locations[0])'
  z3_root = run_command(python, '-c', locate, 'z3', check: true).stdout().strip()
  ffi_root = run_command(python, '-c', locate, 'tvm_ffi', check: true).stdout().strip()
endif

# Older Z3 releases overrun their own resource limits, and Debian's 4.8.12 can deadlock.
z3_needed = '>=5.1'
library_rpath = '$ORIGIN'
z3_static_args = ['-lz3']
if z3_root == ''
  z3 = dependency('z3', version: z3_needed, method: 'pkg-config', required: false)
  if not z3.found()
    z3_root = '.deps/z3/z3'
    if not fs.is_dir(z3_root)
      error('pkg-config finds no Z3 @0@. Run `./dev build`, or pass -Dz3_root=FOLDER.'.format(z3_needed))
    endif
  endif
endif
if z3_root != ''
  z3_root = meson.project_source_root() / z3_root
  z3 = declare_dependency(
    compile_args: ['-isystem', z3_root / 'include'],
    dependencies: cc.find_library('z3', dirs: z3_root / 'lib', required: false),
  )
  # The wheel has no header with its version, so ask the library.
  z3_version = cc.run(
    '''#include <stdio.h>
    #include <z3.h>
    int main(void)
    {
        unsigned major, minor, patch, revision;
        Z3_get_version(&major, &minor, &patch, &revision);
        return printf("%u.%u.%u", major, minor, patch) < 0;
    }''',
    args: '-Wl,-rpath,' + z3_root / 'lib',
    dependencies: z3,
    name: 'Z3 version',
  )
  if not z3_version.compiled() or z3_version.returncode() != 0
    error('@0@ holds no working Z3: it needs include/z3.h and lib/libz3.so'.format(z3_root))
  elif not z3_version.stdout().version_compare(z3_needed)
    error('Z3 @0@ is needed, but -Dz3_root=@1@ gives @2@'.format(z3_needed, z3_root, z3_version.stdout()))
  endif
  z3_file = 'libz3.so.@0@.@1@'.format(z3_version.stdout().split('.')[0], z3_version.stdout().split('.')[1])
  if is_wheel
    # It is bundled. Behind -Wl, Meson does not see the folder, which it would leave in each search path.
    z3 = declare_dependency(
      compile_args: ['-isystem', z3_root / 'include'],
      link_args: '-Wl,' + z3_root / 'lib' / z3_file,
    )
    add_project_link_arguments('-Wl,-rpath-link,' + z3_root / 'lib', language: 'c')
    # isl has no search path of its own, so it finds the bundled GMP only if that is already loaded.
    isl = declare_dependency(dependencies: isl, link_args: '-Wl,--push-state,--no-as-needed,-lgmp,--pop-state')
  elif get_option('z3_root') == ''
    # The checkout's Z3 is installed too, in a private folder, so that the checkout can be deleted.
    install_data(z3_root / 'lib' / z3_file, install_dir: get_option('libdir') / 'tirx')
    library_rpath += ':$ORIGIN/tirx'
    z3_static_args = ['${libdir}/tirx' / z3_file, '-Wl,-rpath,${libdir}/tirx']
  else
    library_rpath += ':' + z3_root / 'lib'
    z3_static_args = ['-L' + z3_root / 'lib', '-lz3', '-Wl,-rpath,' + z3_root / 'lib']
  endif
endif

# What is installed finds the rest from where it is, so an installed tree can be moved.
prefix = get_option('prefix')
to_libdir = run_command(
  ['realpath', '-ms', '--relative-to', prefix / get_option('bindir'), prefix / get_option('libdir')],
  check: true,
).stdout().strip()
installed_command = {'install': true, 'install_rpath': '$ORIGIN' / to_libdir}
installed_library = {
  # TIRX_ABI_VERSION. A program that was linked against another keeps the libraries that it was built for.
  'version': '2.0.0',
  'link_args': ['-Wl,-Bsymbolic-functions', '-Wl,--version-script=' + meson.project_source_root() / 'exports.map'],
  'link_depends': files('exports.map'),
  'install': true,
  'install_rpath': library_rpath,
}
installed_compiler = installed_command
if is_wheel
  # meson-python puts `datadir` at the root of the environment, so this is beside bin/ for any version of Python.
  private_dir = get_option('datadir') / 'lib/tirx'
  installed_command += {'install_rpath': '$ORIGIN/../lib/tirx'}
  installed_compiler += {'install_rpath': '$ORIGIN', 'install_dir': private_dir}
  installed_library += {'version': '2', 'install_dir': private_dir}
endif

subdir('libtirx')
subdir('sym')
subdir('verifier')
subdir('lint')
subdir('lower')
subdir('codegen')
subdir('python')
subdir('cli')
if is_wheel
  subdir('wheel')
  subdir_done()
endif
subdir('bench')
subdir('examples')
subdir('tests')

install_subdir(
  'libtirx/include/tirx',
  install_dir: get_option('includedir'),
  exclude_directories: 'private',
  exclude_files: ['notes.h', 'python.h'],
)
install_subdir('sym/include/sym', install_dir: get_option('includedir'))
install_subdir('verifier/include/verifier', install_dir: get_option('includedir'))

# Name, description, what it requires, and what its static library needs besides.
foreach package : [
  ['tirx', 'The TIRx IR', [], ['-ljson-c', '-lutf8proc', '-lm', '-ldl', '-pthread']],
  ['tirx-sym', 'Integer reasoning about TIRx expressions', ['tirx'], ['-lisl'] + z3_static_args],
  ['tirx-analyzer', 'The simplifier and the analyses of TIRx expressions', ['tirx-sym'], []],
  ['tirx-verifier', 'The prover and the interpreter for TIRx kernels', ['tirx-sym'], []],
]
  import('pkgconfig').generate(
    name: package[0],
    description: package[1],
    libraries: ['-L${libdir}', '-l' + package[0]],
    requires: package[2],
    libraries_private: package[3],
  )
endforeach
