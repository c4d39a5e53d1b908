lanewise_stage(vplan USES ir analysis opt)
