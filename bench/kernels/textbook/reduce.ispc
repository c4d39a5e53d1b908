export void loudest(uniform const float x[], uniform int64 n, uniform int64 at_result[], uniform float peak_result[]) {
  int at = -1;
  float peak = -1;
  foreach (i = 0 ... (uniform int) n) {
    const bool is_louder = abs(x[i]) > peak;
    peak = select(is_louder, abs(x[i]), peak);
    at = select(is_louder, i, at);
  }
  peak_result[0] = reduce_max(peak);
  at_result[0] = reduce_min(peak == peak_result[0] ? at : 0x7FFFFFFF);
}

export void cheapest_in_stock(uniform const double price[], uniform const int stock[], uniform int64 n,
                              uniform double result[]) {
  double least = 1.0d300;
  foreach (i = 0 ... (uniform int) n) least = select(and(stock[i] > 0, price[i] < least), price[i], least);
  result[0] = reduce_min(least);
}
