lanewise_stage(opt USES ir analysis)
