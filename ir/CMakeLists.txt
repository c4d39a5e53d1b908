lanewise_stage(ir)
