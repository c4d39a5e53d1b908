// One version of each algorithm, with which all its spellings must agree.

#include <stdint.h>

void position_of_least(const float* x, int64_t n, int64_t* result) {
  float least = x[0];
  int64_t at = 0;
  for (int64_t i = 1; i < n; i++) {
    if (x[i] < least) {
      least = x[i];
      at = i;
    }
  }
  *result = at;
}

void brighten(uint8_t amount, const uint8_t* image, uint8_t* restrict result, int64_t n, int64_t w) {
  for (int64_t i = 0; i < n * w; i++) {
    const int level = image[i] + amount;
    result[i] = (uint8_t)(level > 255 ? 255 : level);
  }
}

void count_between(int32_t low, int32_t high, const int32_t* x, int64_t n, int64_t* result) {
  int64_t count = 0;
  for (int64_t i = 0; i < n; i++) count += x[i] >= low && x[i] < high;
  *result = count;
}

void dot(const float* a, const float* b, int64_t n, float* result) {
  float total = 0;
  for (int64_t i = 0; i < n; i++) total += a[i] * b[i];
  *result = total;
}

void find_key(int32_t key, const int32_t* x, int64_t n, int64_t* result) {
  int64_t at = 0;
  while (at < n && x[at] != key) at++;
  *result = at;
}

void smooth(const float* x, float* restrict y, int64_t n) {
  for (int64_t i = 0; i < n; i++) y[i] = (x[i] + x[i + 1] + x[i + 2]) * 0.25f;
}
