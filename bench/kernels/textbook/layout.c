#include <math.h>
#include <stdint.h>

void normalize(const float (*v)[3], float (*restrict unit)[3], int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    const float scale = 1 / sqrtf(v[i][0] * v[i][0] + v[i][1] * v[i][1] + v[i][2] * v[i][2]);
    for (int c = 0; c < 3; c++) unit[i][c] = v[i][c] * scale;
  }
}

void split_stereo(const int16_t (*frames)[2], float* restrict left, float* restrict right, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    left[i] = (float)frames[i][0] * (1.0f / 32768);
    right[i] = (float)frames[i][1] * (1.0f / 32768);
  }
}

void decode_dictionary(const float* words, const int32_t* code, float* restrict value, int64_t n) {
  for (int64_t i = 0; i < n; i++) value[i] = words[code[i]];
}

void column_totals(const float* table, float* restrict totals, int64_t n, int64_t k) {
  for (int64_t c = 0; c < k; c++) {
    float total = 0;
    for (int64_t r = 0; r < n; r++) total += table[r * k + c];
    totals[c] = total;
  }
}
