test(
  'prover-descriptors',
  executable(
    'test-prover-descriptors',
    'test_descriptors.c',
    files('../../verifier/prover/model/descriptors.c'),
    include_directories: include_directories('../../verifier/prover/model'),
    dependencies: [libtirx, cmocka],
  ),
)
