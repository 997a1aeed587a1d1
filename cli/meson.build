subdir('project')
subdir('reports')
cli_dependencies = [interp, lint, report, json_c, threads, utf8proc]
cli = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library(
    'tirx-cli',
    files(
      'escape.c',
      'folder.c',
      'format_json.c',
      'format_lint.c',
      'format_summary.c',
      'format_text.c',
      'guard.c',
      'input.c',
      'io.c',
      'options.c',
      'outcome.c',
      'printer.c',
      'progress.c',
      'python.c',
      'queue.c',
      'replay.c',
      'result.c',
      'rules.c',
      'selection.c',
      'session.c',
      'snippet.c',
      'source.c',
      'stopwatch.c',
      'transformer.c',
      'worker.c',
    ),
    project_sources,
    report_sources,
    dependencies: [bridge, reports, cli_dependencies],
  ),
  dependencies: cli_dependencies,
)

executable('tirx-verify', files('proving.c', 'tirx_verify.c'), dependencies: [cli, prover], kwargs: installed_command)
executable('tirx-lint', files('diff.c', 'lint_fix.c', 'lint_job.c', 'linting.c', 'tirx_lint.c'), dependencies: cli, kwargs: installed_command)
executable('tirx-run', 'tirx_run.c', dependencies: [cli, interp], kwargs: installed_command)
executable(
  'tirx-equiv',
  files('chains.c', 'comparing.c', 'equiv_session.c', 'proving.c', 'tirx_equiv.c'),
  dependencies: [cli, equiv],
  kwargs: installed_command,
)
validation = files('comparing.c', 'saved_step.c', 'shield.c', 'trail.c', 'validation.c')
executable(
  'tirx-opt',
  files('opt_settings.c', 'program.c', 'tirx_opt.c'),
  validation,
  dependencies: [cli, equiv, lower],
  kwargs: installed_command,
)
exports = files('exports.c')
executable(
  'tirx-compile',
  files('compile_settings.c', 'proving.c', 'tirx_compile.c'),
  exports,
  validation,
  dependencies: [cli, equiv, codegen],
  kwargs: installed_compiler,
)
