planted = []
foreach function : ['pv_is_fenced', 'pv_model_build', 'pv_replay', 'pv_suspect_unless_refuted', 'sym_bitxor']
  planted += '-Wl,--wrap=' + function
endforeach
executable(
  'hunt',
  files('campaign.c', 'cases.c', 'judge.c', 'log.c', 'main.c', 'mutants.c', 'planted.c', 'runs.c'),
  files('endless.c', 'save.c', 'shrink.c', 'subject.c', 'trial.c'),
  files(
    'generator/barriers.c',
    'generator/buffers.c',
    'generator/control.c',
    'generator/copies.c',
    'generator/counting.c',
    'generator/generate.c',
    'generator/numbers.c',
    'generator/rings.c',
    'generator/tensors.c',
    'generator/writer.c',
  ),
  mutation,
  link_args: planted,
  dependencies: [cli, prover, sym],
)
