lanewise_test(ir lanewise_ir)
