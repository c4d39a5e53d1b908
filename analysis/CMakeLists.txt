lanewise_stage(analysis USES ir)
