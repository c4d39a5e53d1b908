export void decode_dictionary(uniform const float words[], uniform const int code[], uniform float value[],
                              uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) value[i] = words[code[i]];
}

export void column_totals(uniform const float table[], uniform float totals[], uniform int64 n, uniform int64 k) {
  foreach (c = 0 ... (uniform int) k) {
    float total = 0;
    for (uniform const float* uniform row = table; row != table + n * k; row += k) total += row[c];
    totals[c] = total;
  }
}
