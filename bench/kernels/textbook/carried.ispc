export void offsets(uniform const int length[], uniform int start[], uniform int64 n, uniform int result[]) {
  uniform int total = 0;
  foreach (i = 0 ... (uniform int) n) {
    start[i] = total + exclusive_scan_add(length[i]);
    total += (uniform int)reduce_add(length[i]);
  }
  result[0] = total;
}

export void keep_positive(uniform const int x[], uniform int kept[], uniform int64 n, uniform int64 result[]) {
  uniform int count = 0;
  foreach (i = 0 ... (uniform int) n) {
    const int value = x[i];
    if (value > 0) count += packed_store_active(&kept[count], value);
  }
  result[0] = count;
}
