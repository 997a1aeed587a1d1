sym_include = include_directories('include')
sym_library = both_libraries(
  'tirx-sym',
  'context.c',
  'division.c',
  'evaluate.c',
  'exhaust.c',
  'formula.c',
  'isl_guess.c',
  'lemmas.c',
  'linear/clauses.c',
  'linear/encode.c',
  'linear/proof.c',
  'linear/search.c',
  'linear/simplex.c',
  'linear/splits.c',
  'minimize.c',
  'number.c',
  'polynomial.c',
  'preprocess.c',
  'print.c',
  'problem.c',
  'purify.c',
  'refine.c',
  'solve.c',
  'traverse.c',
  'z3_solve.c',
  include_directories: sym_include,
  dependencies: [libtirx, isl, z3, libm],
  kwargs: installed_library,
)
sym = declare_dependency(include_directories: sym_include, link_with: sym_library, dependencies: libtirx)

subdir('iter')
subdir('analyzer')
