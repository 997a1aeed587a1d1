mutation = files('mutate_expressions.c', 'mutate_statements.c', 'mutation.c')
wrapped = []
foreach method : ['eq_prove_in_step', 'eq_prove_by_dataflow', 'eq_find_difference']
  wrapped += '-Wl,--wrap=' + method
endforeach
executable(
  'mutants',
  files('mutants.c', 'oracle.c'),
  mutation,
  link_args: wrapped,
  dependencies: [equiv, lower, interp, libm],
)

shared_module(
  'broken-passes',
  files('broken_computation.c', 'broken_passes.c', 'broken_structure.c'),
  gnu_symbol_visibility: 'hidden',
  dependencies: libtirx,
)

test('float-formats', executable('test-float-formats', 'test_float_formats.c', dependencies: [equiv, interp, cmocka]))
