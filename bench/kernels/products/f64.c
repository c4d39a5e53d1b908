#include <stdint.h>

void ijk_f64(const double* a, const double* b, double* restrict c, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    for (int64_t j = 0; j < n; j++) {
      double total = 0;
      for (int64_t k = 0; k < n; k++) total += a[i * n + k] * b[k * n + j];
      c[i * n + j] = total;
    }
  }
}

void ikj_f64(const double* a, const double* b, double* restrict c, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    for (int64_t j = 0; j < n; j++) c[i * n + j] = 0;
    for (int64_t k = 0; k < n; k++) {
      for (int64_t j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  }
}

void kij_f64(const double* a, const double* b, double* restrict c, int64_t n) {
  for (int64_t i = 0; i < n * n; i++) c[i] = 0;
  for (int64_t k = 0; k < n; k++) {
    for (int64_t i = 0; i < n; i++) {
      for (int64_t j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  }
}
