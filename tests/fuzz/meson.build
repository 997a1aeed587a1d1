# `./dev fuzz` configures a build with this flag. Any other build gets programs that replay stored inputs.
has_libfuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')
fuzz_support = static_library('fuzz-support', 'fuzz.c', 'round_trips.c', dependencies: libtirx)
fuzz_mutator = static_library('fuzz-mutator', 'mutate.c', dependencies: libtirx)
foreach name, needs : {'python': libtirx, 'script': libtirx, 'json': libtirx, 'config': cli}
  executable(
    'fuzz-' + name,
    'fuzz_' + name + '.c',
    has_libfuzzer ? [] : ['replay.c'],
    dependencies: needs,
    link_with: fuzz_support,
    link_whole: has_libfuzzer ? [fuzz_mutator] : [],
    link_args: has_libfuzzer ? ['-fsanitize=fuzzer'] : [],
  )
endforeach
