export void julia(uniform int limit, uniform const float re[], uniform const float im[], uniform int steps[],
                  uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) {
    float x = re[i];
    float y = im[i];
    int count = 0;
    while (and(count < limit, x * x + y * y <= 4)) {
      const float next = x * x - y * y - 0.75f;
      y = 2 * x * y + 0.125f;
      x = next;
      count++;
    }
    steps[i] = count;
  }
}

export void digit_sum(uniform const uint32 x[], uniform uint32 total[], uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) {
    uint32 digits = 0;
    for (uint32 rest = x[i]; rest != 0; rest /= 10) digits += rest - rest / 10 * 10;
    total[i] = digits;
  }
}

export void cube_root(uniform const double x[], uniform double root[], uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) {
    const double cube = x[i];
    double r = 2;
    for (uniform int attempt = 0; attempt < 40; attempt++) {
      const double change = (r * r * r - cube) / (3 * r * r);
      r -= change;
      if (abs(change) < 1.0d-9) break;
    }
    root[i] = r;
  }
}

export void nearest_centre(uniform const float cx[], uniform const float cy[], uniform const float x[],
                           uniform const float y[], uniform int label[], uniform int64 n, uniform int64 k) {
  foreach (i = 0 ... (uniform int) n) {
    int best = 0;
    float least = floatbits(0x7F800000);
    for (uniform int c = 0; c < k; c++) {
      const float distance = (x[i] - cx[c]) * (x[i] - cx[c]) + (y[i] - cy[c]) * (y[i] - cy[c]);
      best = select(distance < least, (varying int)c, best);
      least = select(distance < least, distance, least);
    }
    label[i] = best;
  }
}
