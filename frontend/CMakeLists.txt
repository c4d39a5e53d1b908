lanewise_stage(frontend USES dsl ir analysis)
