#include <stdbool.h>
#include <stdint.h>

void discounted_revenue(int32_t first_day, int32_t last_day, const int32_t* shipped, const int32_t* discount,
                        const int32_t* quantity, const int64_t* price, int64_t n, int64_t* result) {
  int64_t revenue = 0;
  for (int64_t i = 0; i < n; i++) {
    if (shipped[i] >= first_day && shipped[i] < last_day && discount[i] >= 5 && discount[i] <= 7 && quantity[i] < 24) {
      revenue += price[i] * discount[i];
    }
  }
  *result = revenue;
}

void pricing_summary(int32_t last_day, const int32_t* shipped, const uint8_t* flag, const uint8_t* status,
                     const double* price, const double* discount, int64_t* restrict rows, double* restrict gross,
                     double* restrict net, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    if (shipped[i] > last_day) continue;
    const int32_t group = flag[i] * 2 + status[i];
    rows[group] += 1;
    gross[group] += price[i];
    net[group] += price[i] * (1 - discount[i]);
  }
}

void refine_selection(float low, float high, const float* amount, const int32_t* selected, int32_t* restrict kept,
                      int64_t n, int64_t m, int64_t* result) {
  (void)n;
  int64_t count = 0;
  for (int64_t k = 0; k < m; k++) {
    const int32_t row = selected[k];
    if (amount[row] >= low && amount[row] <= high) kept[count++] = row;
  }
  *result = count;
}

static inline uint64_t mix(uint64_t h) {
  h = (h ^ (h >> 33)) * 0xFF51AFD7ED558CCD;
  h = (h ^ (h >> 33)) * 0xC4CEB9FE1A85EC53;
  return h ^ (h >> 33);
}

void hash_partition(uint32_t mask, const int64_t* customer, const int32_t* region, uint32_t* restrict partition,
                    int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    const uint64_t hash = mix((uint64_t)customer[i]) * 31 + mix((uint64_t)region[i]);
    partition[i] = (uint32_t)hash & mask;
  }
}

void bloom_probe(const uint32_t* filter, const uint32_t* key, bool* restrict maybe, int64_t n, int64_t words) {
  const uint32_t last_bit = (uint32_t)(words * 32 - 1);
  for (int64_t i = 0; i < n; i++) {
    const uint32_t first = key[i] * 0x9E3779B1;
    const uint32_t stride = ((key[i] * 0x85EBCA6B) >> 15) | 1;
    bool found = true;
    for (uint32_t probe = 0; probe < 4; probe++) {
      const uint32_t position = ((first >> 8) + probe * stride) & last_bit;
      if (((filter[position >> 5] >> (position & 31)) & 1) == 0) {
        found = false;
        break;
      }
    }
    maybe[i] = found;
  }
}

void zone_map(const int32_t* value, const uint8_t* valid, int64_t n, int32_t* least_result, int32_t* greatest_result,
              int64_t* nulls_result) {
  int32_t least = INT32_MAX;
  int32_t greatest = INT32_MIN;
  int64_t nulls = 0;
  for (int64_t i = 0; i < n; i++) {
    if ((valid[i >> 3] >> (i & 7)) & 1) {
      least = value[i] < least ? value[i] : least;
      greatest = value[i] > greatest ? value[i] : greatest;
    } else {
      nulls++;
    }
  }
  *least_result = least;
  *greatest_result = greatest;
  *nulls_result = nulls;
}

void asof_lookup(const int64_t* changed, const int64_t* time, int32_t* restrict version, int64_t n, int64_t m) {
  for (int64_t i = 0; i < n; i++) {
    int64_t low = 0;
    int64_t high = m;
    while (low < high) {
      const int64_t middle = (low + high) / 2;
      if (changed[middle] <= time[i]) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    version[i] = (int32_t)(low - 1);
  }
}

void starts_with(const int32_t* offsets, const uint8_t* text, const uint8_t* prefix, bool* restrict matches, int64_t n,
                 int64_t bytes, int64_t k) {
  (void)bytes;
  for (int64_t i = 0; i < n; i++) {
    const int32_t start = offsets[i];
    bool same = offsets[i + 1] - start >= k;
    for (int64_t j = 0; same && j < k; j++) same = text[start + j] == prefix[j];
    matches[i] = same;
  }
}
