libtirx_sources = files(
  'ir/classes.c',
  'ir/dtype.c',
  'ir/effect.c',
  'ir/module_index.c',
  'ir/node.c',
  'ir/op.c',
  'ir/operands.c',
  'ir/query.c',
  'ir/registry.c',
  'ir/search.c',
  'support/cleanup.c',
  'support/diag.c',
  'support/file.c',
  'support/map.c',
  'support/memory.c',
  'support/name_map.c',
  'support/stack.c',
  'support/text.c',
)
subdir('build')
subdir('json')
subdir('import')
subdir('pass')
subdir('print')
subdir('ptx')
subdir('python')
subdir('script')
subdir('tensor')
subdir('traverse')
subdir('tree')

libtirx_include = include_directories('include')
libtirx_library = both_libraries(
  'tirx',
  libtirx_sources,
  include_directories: libtirx_include,
  dependencies: [libdl, libm, threads, json_c, utf8proc],
  kwargs: installed_library,
)
# Programs link the shared one, so that they and the extensions that they load have one set of registries.
libtirx = declare_dependency(
  include_directories: libtirx_include,
  link_with: libtirx_library.get_shared_lib(),
  dependencies: [libm, threads],
)
