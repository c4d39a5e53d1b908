lanewise_test(threads lanewise::lanewise)
