libtirx_sources += files(
  'arith.c',
  'check_function.c',
  'check_node.c',
  'convert.c',
  'check_operator.c',
  'compare.c',
  'constants.c',
  'infer.c',
  'make.c',
  'remake.c',
  'stated_types.c',
  'statements.c',
)
