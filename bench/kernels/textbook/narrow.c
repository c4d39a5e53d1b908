#include <stdint.h>

void screen_blend(const uint8_t* a, const uint8_t* b, uint8_t* restrict blended, int64_t n) {
  for (int64_t i = 0; i < n; i++) blended[i] = (uint8_t)(255 - (255 - a[i]) * (255 - b[i]) / 255);
}

void sharpen(const uint8_t* x, uint8_t* restrict y, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    const int value = 3 * x[i + 1] - x[i] - x[i + 2];
    y[i] = (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
  }
}

void quantized_dot(const uint8_t* activation, const int8_t* weight, int64_t n, int32_t* result) {
  uint32_t total = 0;
  for (int64_t i = 0; i < n; i++) total += (uint32_t)(activation[i] * weight[i]);
  *result = (int32_t)total;
}

void luma(const uint8_t (*rgb)[3], uint8_t* restrict grey, int64_t n) {
  for (int64_t i = 0; i < n; i++) grey[i] = (uint8_t)((77 * rgb[i][0] + 150 * rgb[i][1] + 29 * rgb[i][2] + 128) >> 8);
}
