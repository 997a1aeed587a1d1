test('sym', executable('test_sym', 'test_sym.c', dependencies: [sym, cmocka]), timeout: 300)
test(
  'linear',
  executable(
    'test_linear',
    'test_linear.c',
    include_directories: sym_include,
    link_with: sym_library.get_static_lib(),
    dependencies: [libtirx, isl, z3, cmocka],
  ),
  timeout: 300,
)
