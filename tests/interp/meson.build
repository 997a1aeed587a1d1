foreach name : ['clock', 'input', 'number']
  program = executable('test-interp-' + name, 'test_' + name + '.c', dependencies: [interp, cmocka])
  test('interp-' + name, program, timeout: 120)
endforeach

run_kernels = executable('test-interp-kernels', 'test_kernels.c', dependencies: [interp, cmocka])
foreach name : ['memory', 'races', 'shortcuts', 'threads', 'instructions', 'values', 'mbarriers', 'copies', 'flags', 'clusters', 'tensor_memory', 'products', 'warpgroups', 'schedules']
  test('interp-' + name, run_kernels, args: files('kernels' / name + '.py'), timeout: 120)
endforeach

decoders = executable(
  'test-interp-decoders',
  'test_decoders.c',
  files('../../verifier/prover/model/descriptors.c'),
  dependencies: [interp, cmocka],
)
test('interp-decoders', decoders, timeout: 120)
