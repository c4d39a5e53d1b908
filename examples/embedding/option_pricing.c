/* Values a book of European options with the Black-Scholes formula, on all cores, through the C API.
 *
 *   cc option_pricing.c $(pkg-config --cflags --libs lanewise) -o option_pricing && ./option_pricing
 *
 * The kernel works on the fields of an array of structs where they lie, as strided arrays. */
#include <lanewise/lanewise.h>
#include <stdio.h>
#include <stdlib.h>

static const char kSource[] =
    "fn normal_cdf(x: f64) -> f64 { return erfc(-x / sqrt(2)) / 2 }\n"
    "\n"
    "fn call_price(spot: f64, strike: f64, years: f64, rate: f64, volatility: f64) -> f64 {\n"
    "  assert(years > 0, \"an option has expired\")\n"
    "  let spread = volatility * sqrt(years)\n"
    "  let d = (log(spot / strike) + rate * years) / spread + spread / 2\n"
    "  return spot * normal_cdf(d) - strike * exp(-rate * years) * normal_cdf(d - spread)\n"
    "}\n"
    "\n"
    "kernel value(spot: f64, rate: f64, volatility: f64, strike: f64[n], years: f64[n], price: out f64[n]) -> f64 {\n"
    "  price = call_price(spot, strike, years, rate, volatility)\n"
    "  return sum(price)\n"
    "}\n";

typedef struct {
  double strike;
  double years;
  double price;
} Option;

enum { kStrikes = 1000, kCount = 200 * kStrikes };

static void exit_on(lw_error* error) {
  if (error == NULL) return;
  fputs(lw_error_report(error), stderr);
  lw_error_free(error);
  exit(EXIT_FAILURE);
}

int main(void) {
  lw_options* options = lw_options_new();
  exit_on(lw_options_set(options, "threads", "0"));
  lw_module* module = NULL;
  exit_on(lw_compile(kSource, sizeof kSource - 1, options, &module));
  lw_options_free(options);

  static Option book[kCount];
  for (int i = 0; i < kCount; ++i) {
    const int weeks = 1 + i / kStrikes;
    book[i] = (Option){.strike = 50 + (i % kStrikes) / 10.0, .years = weeks / 52.0};
  }

  double spot = 100;
  double rate = 0.05;
  double volatility = 0.2;
  double total = 0;
  const int64_t count = kCount;
  const int64_t stride = sizeof(Option) / sizeof(double);
  const lw_value args[] = {
      {.data = &spot, .type = LW_F64},
      {.data = &rate, .type = LW_F64},
      {.data = &volatility, .type = LW_F64},
      {&book->strike, LW_F64, 1, &count, &stride},
      {&book->years, LW_F64, 1, &count, &stride},
      {&book->price, LW_F64, 1, &count, &stride},
  };
  const lw_value result = {.data = &total, .type = LW_F64};
  exit_on(lw_call(lw_module_kernel(module, "value"), args, sizeof args / sizeof *args, &result, 1));

  const Option* sample = &book[51 * kStrikes + 500];
  printf("strike %.0f, %.0f year: %.4f\n", sample->strike, sample->years, sample->price);
  printf("%d options are worth %.2f\n", kCount, total);
  lw_module_free(module);
  return EXIT_SUCCESS;
}
