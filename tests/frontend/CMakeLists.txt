lanewise_test(frontend lanewise::lanewise)
