#include <math.h>
#include <stdint.h>

void squared_distance(const float* a, const float* b, int64_t n, float* result) {
  float total = 0;
  for (int64_t i = 0; i < n; i++) total += (a[i] - b[i]) * (a[i] - b[i]);
  *result = total;
}

void loudest(const float* x, int64_t n, int64_t* at_result, float* peak_result) {
  int64_t at = -1;
  float peak = -1;
  for (int64_t i = 0; i < n; i++) {
    if (fabsf(x[i]) > peak) {
      peak = fabsf(x[i]);
      at = i;
    }
  }
  *at_result = at;
  *peak_result = peak;
}

void overdue(int32_t today, const int32_t* due, const int32_t* cents, int64_t n, int64_t* count_result,
             int64_t* total_result) {
  int64_t count = 0;
  int64_t total = 0;
  for (int64_t i = 0; i < n; i++) {
    if (due[i] < today) {
      count++;
      total += cents[i];
    }
  }
  *count_result = count;
  *total_result = total;
}

void cheapest_in_stock(const double* price, const int32_t* stock, int64_t n, double* result) {
  double least = 1e300;
  for (int64_t i = 0; i < n; i++) {
    if (stock[i] > 0 && price[i] < least) least = price[i];
  }
  *result = least;
}
