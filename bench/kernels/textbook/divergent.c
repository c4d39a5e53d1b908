#include <math.h>
#include <stdint.h>

void julia(int32_t limit, const float* re, const float* im, int32_t* restrict steps, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    float x = re[i];
    float y = im[i];
    int32_t count = 0;
    while (count < limit && x * x + y * y <= 4) {
      const float next = x * x - y * y - 0.75f;
      y = 2 * x * y + 0.125f;
      x = next;
      count++;
    }
    steps[i] = count;
  }
}

void digit_sum(const uint32_t* x, uint32_t* restrict total, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    uint32_t digits = 0;
    for (uint32_t rest = x[i]; rest != 0; rest /= 10) digits += rest % 10;
    total[i] = digits;
  }
}

void cube_root(const double* x, double* restrict root, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    double r = 2;
    for (int attempt = 0; attempt < 40; attempt++) {
      const double change = (r * r * r - x[i]) / (3 * r * r);
      r -= change;
      if (fabs(change) < 1e-9) break;
    }
    root[i] = r;
  }
}

void nearest_centre(const float* cx, const float* cy, const float* x, const float* y, int32_t* restrict label,
                    int64_t n, int64_t k) {
  for (int64_t i = 0; i < n; i++) {
    int32_t best = 0;
    float least = INFINITY;
    for (int64_t c = 0; c < k; c++) {
      const float distance = (x[i] - cx[c]) * (x[i] - cx[c]) + (y[i] - cy[c]) * (y[i] - cy[c]);
      if (distance < least) {
        least = distance;
        best = (int32_t)c;
      }
    }
    label[i] = best;
  }
}
