#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static inline double larger(double a, double b) { return a < b ? b : a; }

static inline double normal_cdf(double x) {
  const double k = 1 / (1 + 0.2316419 * fabs(x));
  const double series =
      k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
  const double tail = 0.3989422804014327 * exp(-0.5 * x * x) * series;
  return x > 0 ? 1 - tail : tail;
}

void black_scholes(double rate, const double* spot, const double* strike, const double* years, const double* volatility,
                   const uint8_t* is_call, double* restrict price, double* restrict delta, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    const double spread = volatility[i] * sqrt(years[i]);
    const double d1 = (log(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5 * spread;
    const double discounted = strike[i] * exp(-rate * years[i]);
    const double n1 = normal_cdf(d1);
    const double call = spot[i] * n1 - discounted * normal_cdf(d1 - spread);
    price[i] = is_call[i] ? call : call - spot[i] + discounted;
    delta[i] = is_call[i] ? n1 : n1 - 1;
  }
}

void american_put(int64_t steps, double up, double chance, double discount, const double* spot, const double* strike,
                  double* restrict price, int64_t n) {
  double stock[steps + 1];
  double value[steps + 1];
  for (int64_t option = 0; option < n; option++) {
    double level = spot[option];
    for (int64_t j = 0; j < steps; j++) level /= up;
    for (int64_t j = 0; j <= steps; j++) {
      stock[j] = level;
      value[j] = larger(strike[option] - level, 0);
      level *= up * up;
    }
    for (int64_t t = steps; t > 0; t--) {
      for (int64_t j = 0; j < t; j++) {
        stock[j] *= up;
        const double held = discount * (chance * value[j + 1] + (1 - chance) * value[j]);
        value[j] = larger(held, strike[option] - stock[j]);
      }
    }
    price[option] = value[0];
  }
}

void barrier_paths(double spot, double strike, double barrier, double drift, double volatility, const double* shock,
                   double* restrict payoff, int64_t n, int64_t days) {
  for (int64_t path = 0; path < n; path++) {
    double price = spot;
    bool alive = true;
    for (int64_t day = 0; day < days; day++) {
      price *= exp(drift + volatility * shock[path * days + day]);
      if (price >= barrier) {
        alive = false;
        break;
      }
    }
    payoff[path] = alive ? larger(price - strike, 0) : 0;
  }
}

void max_drawdown(const double* equity, int64_t n, double* worst_result, int64_t* trough_result) {
  double peak = equity[0];
  double worst = 0;
  int64_t trough = 0;
  for (int64_t i = 0; i < n; i++) {
    peak = larger(peak, equity[i]);
    const double drawdown = (peak - equity[i]) / peak;
    if (drawdown > worst) {
      worst = drawdown;
      trough = i;
    }
  }
  *worst_result = worst;
  *trough_result = trough;
}

void bond_yield(const double* price, const double* coupon, const int32_t* periods, double* restrict rate, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    double guess = coupon[i] / price[i];
    for (int attempt = 0; attempt < 30; attempt++) {
      const double factor = 1 / (1 + guess);
      double discount = 1;
      double value = 0;
      double slope = 0;
      for (int32_t t = 1; t <= periods[i]; t++) {
        discount *= factor;
        const double flow = t == periods[i] ? coupon[i] + 100 : coupon[i];
        value += flow * discount;
        slope += t * flow * discount;
      }
      const double change = (value - price[i]) / (slope * factor);
      guess += change;
      if (fabs(change) < 1e-10) break;
    }
    rate[i] = guess;
  }
}

void bollinger(int64_t window, double width, const double* close, double* restrict lower, double* restrict upper,
               int64_t n) {
  for (int64_t i = window - 1; i < n; i++) {
    double total = 0;
    for (int64_t k = 0; k < window; k++) total += close[i - k];
    const double average = total / (double)window;
    double squares = 0;
    for (int64_t k = 0; k < window; k++) squares += (close[i - k] - average) * (close[i - k] - average);
    const double band = width * sqrt(squares / (double)window);
    lower[i] = average - band;
    upper[i] = average + band;
  }
}

void sweep_book(const int32_t* wanted, const int32_t* ask, const int32_t* size, int64_t* restrict cost,
                int32_t* restrict unfilled, int64_t n, int64_t depth) {
  for (int64_t i = 0; i < n; i++) {
    int32_t remaining = wanted[i];
    int64_t paid = 0;
    for (int64_t level = 0; remaining > 0 && level < depth; level++) {
      const int32_t offered = size[i * depth + level];
      const int32_t taken = offered < remaining ? offered : remaining;
      paid += (int64_t)taken * ask[i * depth + level];
      remaining -= taken;
    }
    cost[i] = paid;
    unfilled[i] = remaining;
  }
}

void exposure(const int32_t* quantity, const int32_t* instrument, const double* mark, const uint8_t* currency,
              const double* fx, int64_t n, int64_t instruments, int64_t currencies, double* long_result,
              double* short_result) {
  (void)instruments;
  (void)currencies;
  double longs = 0;
  double shorts = 0;
  for (int64_t i = 0; i < n; i++) {
    const int32_t id = instrument[i];
    const double value = quantity[i] * mark[id] * fx[currency[id]];
    if (value > 0) {
      longs += value;
    } else {
      shorts -= value;
    }
  }
  *long_result = longs;
  *short_result = shorts;
}
