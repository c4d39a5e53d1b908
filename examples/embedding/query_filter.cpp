// Answers `SELECT COUNT(*), SUM(price * quantity) FROM orders WHERE <condition>` for a condition typed at run time.
//
//   ./query_filter '(region == 3) & (price * quantity > 500)'
//
// The condition is someone else's text, so it is compiled as an expression over the columns and under limits.

#include <cstdint>
#include <cstdio>
#include <lanewise/lanewise.hpp>
#include <memory>
#include <span>
#include <vector>

namespace {

constexpr std::size_t kRows = 1'000'000;

struct Orders {
  std::vector<float> price;
  std::vector<std::int16_t> quantity;
  std::vector<std::uint8_t> region;
};

Orders sample_orders() {
  Orders orders;
  for (std::size_t row = 0; row < kRows; ++row) {
    orders.price.push_back(static_cast<float>(row * 37 % 400) / 4);
    orders.quantity.push_back(static_cast<std::int16_t>(1 + row % 11));
    orders.region.push_back(static_cast<std::uint8_t>(row % 7));
  }
  return orders;
}

constexpr const char* kTotals = R"(
kernel totals(keep: bool[n], price: f32[n], quantity: i16[n]) -> (i64, f64) {
  return sum(keep), sum(where(keep, f64(price) * quantity, 0))
})";

void answer(const Orders& orders, const char* condition) {
  using Prices = std::span<const float>;
  using Quantities = std::span<const std::int16_t>;

  lanewise::Options options;
  options.threads(0).timeout_ms(10'000).set("scratch-limit", "100000000").set("file-name", "condition");
  const lw_operand columns[] = {{"price", LW_F32, 1}, {"quantity", LW_I16, 1}, {"region", LW_U8, 1}};
  const auto filter = lanewise::compile_expression(condition, columns, options)
                          .typed<void(Prices, Quantities, std::span<const std::uint8_t>, std::span<bool>)>();
  const auto totals = lanewise::compile(kTotals, options)
                          .kernel("totals")
                          .typed<std::tuple<std::int64_t, double>(std::span<const bool>, Prices, Quantities)>();

  const auto flags = std::make_unique<std::array<bool, kRows>>();
  filter(orders.price, orders.quantity, orders.region, *flags);
  const auto [count, revenue] = totals(*flags, orders.price, orders.quantity);
  std::printf("%ld orders, revenue %.2f\n", count, revenue);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    answer(sample_orders(), argc > 1 ? argv[1] : "region == 3");
    return 0;
  } catch (const lanewise::Error& error) {
    std::fputs(error.report().c_str(), stderr);
    return 1;
  }
}
