export void sigmoid(uniform const float x[], uniform float y[], uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) y[i] = 1 / (1 + exp(-x[i]));
}

export void polar_to_cartesian(uniform const float radius[], uniform const float angle[], uniform float x[],
                               uniform float y[], uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) {
    x[i] = radius[i] * cos(angle[i]);
    y[i] = radius[i] * sin(angle[i]);
  }
}
