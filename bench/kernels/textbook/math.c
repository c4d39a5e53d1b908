#include <math.h>
#include <stdint.h>

void sigmoid(const float* x, float* restrict y, int64_t n) {
  for (int64_t i = 0; i < n; i++) y[i] = 1 / (1 + expf(-x[i]));
}

void entropy(const double* p, int64_t n, double* result) {
  double total = 0;
  for (int64_t i = 0; i < n; i++) total += p[i] * log(p[i]);
  *result = -total;
}

// In one loop the calls would merge into sincosf, which the compilers do not vectorize.
void polar_to_cartesian(const float* radius, const float* angle, float* restrict x, float* restrict y, int64_t n) {
  for (int64_t i = 0; i < n; i++) x[i] = radius[i] * cosf(angle[i]);
  for (int64_t i = 0; i < n; i++) y[i] = radius[i] * sinf(angle[i]);
}

void compound(const double* rate, const double* years, double* restrict growth, int64_t n) {
  for (int64_t i = 0; i < n; i++) growth[i] = pow(1 + rate[i], years[i]);
}
