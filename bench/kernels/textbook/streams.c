#include <math.h>
#include <stdint.h>

void triad(float scale, const float* b, const float* c, float* restrict a, int64_t n) {
  for (int64_t i = 0; i < n; i++) a[i] = b[i] + scale * c[i];
}

void speed(const double* vx, const double* vy, const double* vz, double* restrict magnitude, int64_t n) {
  for (int64_t i = 0; i < n; i++) magnitude[i] = sqrt(vx[i] * vx[i] + vy[i] * vy[i] + vz[i] * vz[i]);
}

void invoice(int32_t bulk, const int32_t* quantity, const float* price, double* restrict total, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    double amount = (double)quantity[i] * price[i];
    if (quantity[i] >= bulk) amount = amount * 0.9 - 5;
    total[i] = amount;
  }
}

void depth_test(const float* incoming, const float* nearest, const uint32_t* colour, uint32_t* restrict screen,
                int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    if (incoming[i] < nearest[i]) screen[i] = colour[i];
  }
}
