#include <math.h>
#include <stdint.h>

void offsets(const int32_t* length, int32_t* restrict start, int64_t n, int32_t* result) {
  int32_t total = 0;
  for (int64_t i = 0; i < n; i++) {
    start[i] = total;
    total += length[i];
  }
  *result = total;
}

void keep_positive(const int32_t* x, int32_t* restrict kept, int64_t n, int64_t* result) {
  int64_t count = 0;
  for (int64_t i = 0; i < n; i++) {
    if (x[i] > 0) kept[count++] = x[i];
  }
  *result = count;
}

void zigzag_deltas(const int32_t* x, int32_t* restrict code, int64_t n) {
  int32_t previous = 0;
  for (int64_t i = 0; i < n; i++) {
    const int32_t delta = x[i] - previous;
    code[i] = (int32_t)((uint32_t)delta << 1) ^ (delta >> 31);
    previous = x[i];
  }
}

void radial_profile(const float* x, const float* y, uint32_t* restrict counts, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    const float radius = sqrtf(x[i] * x[i] + y[i] * y[i]);
    counts[(int32_t)(255 < radius ? 255 : radius)]++;
  }
}
