#include <math.h>
#include <stdbool.h>
#include <stdint.h>

void first_alarm(float limit, const float* x, int64_t n, int64_t* result) {
  for (int64_t i = 0; i < n; i++) {
    if (fabsf(x[i]) > limit) {
      *result = i;
      return;
    }
  }
  *result = -1;
}

void field_end(const uint8_t* text, int64_t n, int64_t* result) {
  int64_t at = 0;
  while (at < n && text[at] != ',' && text[at] != '\n') at++;
  *result = at;
}

void narrow_ascii(const uint16_t* wide, uint8_t* restrict bytes, int64_t n, int64_t* result) {
  int64_t i = 0;
  for (; i < n && wide[i] <= 127; i++) bytes[i] = (uint8_t)wide[i];
  *result = i;
}

void all_close(double tolerance, const double* a, const double* b, int64_t n, bool* result) {
  for (int64_t i = 0; i < n; i++) {
    if (!(fabs(a[i] - b[i]) <= tolerance)) {
      *result = false;
      return;
    }
  }
  *result = true;
}
