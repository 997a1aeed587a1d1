libtirx_sources += files(
  'calls.c',
  'constraints.c',
  'equal.c',
  'hash.c',
  'map.c',
  'memo.c',
  'node_map.c',
  'variables.c',
  'walk.c',
)
