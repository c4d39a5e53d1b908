static inline double normal_cdf(double x) {
  const double k = 1 / (1 + 0.2316419d * abs(x));
  const double series =
      k * (0.31938153d + k * (-0.356563782d + k * (1.781477937d + k * (-1.821255978d + k * 1.330274429d))));
  const double tail = 0.3989422804014327d * exp(-0.5d * x * x) * series;
  return select(x > 0, 1 - tail, tail);
}

export void black_scholes(uniform double rate, uniform const double spot[], uniform const double strike[],
                          uniform const double years[], uniform const double volatility[],
                          uniform const uint8 is_call[], uniform double price[], uniform double delta[],
                          uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) {
    const double spread = volatility[i] * sqrt(years[i]);
    const double d1 = (log(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5d * spread;
    const double discounted = strike[i] * exp(-rate * years[i]);
    const double n1 = normal_cdf(d1);
    const double call = spot[i] * n1 - discounted * normal_cdf(d1 - spread);
    price[i] = select(is_call[i] != 0, call, call - spot[i] + discounted);
    delta[i] = select(is_call[i] != 0, n1, n1 - 1);
  }
}

#define MOST_NODES 256

export void american_put(uniform int64 steps, uniform double up, uniform double chance, uniform double discount,
                         uniform const double spot[], uniform const double strike[], uniform double price[],
                         uniform int64 n) {
  double stock[MOST_NODES];
  double value[MOST_NODES];
  foreach (option = 0 ... (uniform int) n) {
    const double exercise = strike[option];
    double level = spot[option];
    for (uniform int j = 0; j < steps; j++) level /= up;
    for (uniform int j = 0; j <= steps; j++) {
      stock[j] = level;
      value[j] = max(exercise - level, 0.0d);
      level *= up * up;
    }
    for (uniform int t = (uniform int)steps; t > 0; t--) {
      for (uniform int j = 0; j < t; j++) {
        stock[j] *= up;
        const double held = discount * (chance * value[j + 1] + (1 - chance) * value[j]);
        value[j] = max(held, exercise - stock[j]);
      }
    }
    price[option] = value[0];
  }
}

export void barrier_paths(uniform double spot, uniform double strike, uniform double barrier, uniform double drift,
                          uniform double volatility, uniform const double shock[], uniform double payoff[],
                          uniform int64 n, uniform int64 days) {
  foreach (path = 0 ... (uniform int) n) {
    double price = spot;
    for (uniform int day = 0; day < days; day++) {
      price *= exp(drift + volatility * shock[path * (uniform int)days + day]);
      if (price >= barrier) break;
    }
    payoff[path] = select(price < barrier, max(price - strike, 0.0d), (varying double)0);
  }
}

export void bond_yield(uniform const double price[], uniform const double coupon[], uniform const int periods[],
                       uniform double rate[], uniform int64 n) {
  foreach (i = 0 ... (uniform int) n) {
    const double payment = coupon[i];
    const double target = price[i];
    const int last = periods[i];
    double guess = payment / target;
    for (uniform int attempt = 0; attempt < 30; attempt++) {
      const double factor = 1 / (1 + guess);
      double discount = 1;
      double value = 0;
      double slope = 0;
      for (uniform int t = 1; t <= last; t++) {
        discount *= factor;
        const double flow = select(t == last, payment + 100, payment);
        value += flow * discount;
        slope += (uniform double)t * flow * discount;
      }
      const double change = (value - target) / (slope * factor);
      guess += change;
      if (abs(change) < 1.0d-10) break;
    }
    rate[i] = guess;
  }
}

export void bollinger(uniform int64 window, uniform double width, uniform const double close[], uniform double lower[],
                      uniform double upper[], uniform int64 n) {
  uniform const int span = (uniform int)window;
  foreach (i = span - 1 ... (uniform int) n) {
    double total = 0;
    for (uniform int k = 0; k < span; k++) total += close[i - k];
    const double average = total / (uniform double)span;
    double squares = 0;
    for (uniform int k = 0; k < span; k++) squares += (close[i - k] - average) * (close[i - k] - average);
    const double band = width * sqrt(squares / (uniform double)span);
    lower[i] = average - band;
    upper[i] = average + band;
  }
}

export void sweep_book(uniform const int wanted[], uniform const int ask[], uniform const int size[],
                       uniform int64 cost[], uniform int unfilled[], uniform int64 n, uniform int64 depth) {
  foreach (i = 0 ... (uniform int) n) {
    const int top = i * (uniform int)depth;
    int remaining = wanted[i];
    int64 paid = 0;
    for (uniform int level = 0; level < depth && any(remaining > 0); level++) {
      const int taken = min(remaining, size[top + level]);
      paid += (int64)taken * ask[top + level];
      remaining -= taken;
    }
    cost[i] = paid;
    unfilled[i] = remaining;
  }
}

export void exposure(uniform const int quantity[], uniform const int instrument[], uniform const double mark[],
                     uniform const uint8 currency[], uniform const double fx[], uniform int64 n,
                     uniform int64 instruments, uniform int64 currencies, uniform double long_result[],
                     uniform double short_result[]) {
  double longs = 0;
  double shorts = 0;
  foreach (i = 0 ... (uniform int) n) {
    const int id = instrument[i];
    const double value = (double)quantity[i] * mark[id] * fx[(int)currency[id]];
    longs += max(value, 0.0d);
    shorts -= min(value, 0.0d);
  }
  long_result[0] = reduce_add(longs);
  short_result[0] = reduce_add(shorts);
}
