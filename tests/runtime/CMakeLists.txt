lanewise_test(runtime lanewise::lanewise)
