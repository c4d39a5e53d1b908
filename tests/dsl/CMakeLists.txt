lanewise_test(dsl lanewise_dsl)
