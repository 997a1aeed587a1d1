lint_rules = files(
  # Faults.
  'rules/divergent_barrier.c',
  'rules/excess_shared_memory.c',
  'rules/index_out_of_range.c',
  'rules/missing_axis.c',
  'rules/oversized_block.c',
  # Dead things.
  'rules/dead_store.c',
  'rules/needless_barrier.c',
  'rules/unused_binding.c',
  'rules/unused_tensor.c',
  # Speed.
  'rules/bank_conflict.c',
  'rules/dynamic_register_index.c',
  'rules/uncoalesced_access.c',
  # Traps.
  'rules/constexpr_variable.c',
  'rules/duplicate_symbol.c',
  'rules/eager_guard.c',
  'rules/immutable_update.c',
  'rules/inline_return.c',
  'rules/negative_step.c',
  'rules/rebound_name.c',
  'rules/truncated_grid.c',
  'rules/widening_literal.c',
  # What the reference compiler changes.
  'rules/cancelled_float.c',
  'rules/carry_test.c',
  'rules/nan_comparison.c',
  'rules/rounded_literal.c',
  'rules/truncated_arm.c',
  'rules/truncated_mask.c',
  'rules/tuple_swap.c',
  'rules/unroll_with_step.c',
)
lint_include = include_directories('include')
# It links no solver.
lint = declare_dependency(
  include_directories: lint_include,
  link_with: static_library(
    'tirx-lint',
    files(
      'declarations.c',
      'edits.c',
      'engine.c',
      'excuses.c',
      'findings.c',
      'imports.c',
      'names.c',
      'operands.c',
      'places.c',
      'ranges.c',
      'requests.c',
      'source.c',
      'spelling.c',
      'sums.c',
      'syntax.c',
      'table.c',
      'uses.c',
    ),
    lint_rules,
    include_directories: lint_include,
    dependencies: report,
  ),
  dependencies: report,
)
