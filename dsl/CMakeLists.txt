lanewise_stage(dsl)
