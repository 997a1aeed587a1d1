foreach name : ['format', 'queue', 'worker']
  test('cli-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: [cli, cmocka]))
endforeach
shared_module(
  'saboteur',
  'saboteur.c',
  dependencies: [sym.partial_dependency(includes: true), libtirx.partial_dependency(includes: true), libdl],
  override_options: ['b_sanitize=none'],
)
