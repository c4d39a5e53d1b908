lanewise_test(vplan lanewise_vplan)
