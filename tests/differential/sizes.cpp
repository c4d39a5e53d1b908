#include "differential/sizes.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <span>
#include <stdexcept>

#include "differential/random.h"

namespace lanewise::differential {
namespace {

/// Takes a name, a number or one other character from the front of `text`.
std::string take_token(std::string_view& text) {
  text = trim(text);
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  const auto length = std::find_if_not(text.begin(), text.end(), is_word) - text.begin();
  std::string token(text.substr(0, std::max<std::size_t>(length, 1)));
  text.remove_prefix(token.size());
  return token;
}

bool is_name(const std::string& token) { return std::isalpha(token[0]) != 0 || token[0] == '_'; }

class Evaluator {
 public:
  Evaluator(std::string_view text, const Settings& sizes) : text_(text), sizes_(sizes) {}

  std::int64_t sum() {
    std::int64_t total = product();
    for (char op = accept("+-"); op != 0; op = accept("+-")) total += op == '+' ? product() : -product();
    return total;
  }

 private:
  char accept(std::string_view operators) {
    text_ = trim(text_);
    return !text_.empty() && operators.find(text_[0]) != std::string_view::npos ? take_token(text_)[0] : '\0';
  }

  std::int64_t product() {
    std::int64_t total = factor();
    for (char op = accept("*/"); op != 0; op = accept("*/")) {
      const std::int64_t operand = factor();
      total = op == '*' ? total * operand : operand == 0 ? 0 : total / operand;
    }
    return total;
  }

  std::int64_t factor() {
    if (accept("-") != 0) return static_cast<std::int64_t>(-static_cast<std::uint64_t>(factor()));
    if (accept("(") != 0) {
      const std::int64_t inner = sum();
      accept(")");
      return inner;
    }
    const std::string token = take_token(text_);
    if (!is_name(token)) return static_cast<std::int64_t>(std::stoull(token));  // 2^63 may follow a `-`.
    if (!sizes_.contains(token)) throw std::invalid_argument("'" + token + "' is not a size");
    return Evaluator(sizes_.at(token), sizes_).sum();
  }

  std::string_view text_;
  const Settings& sizes_;
};

/// Mostly near a multiple of some vector's lanes; now and then past what 8-bit and 16-bit counters hold.
std::int64_t long_size(Random& random) {
  const std::int64_t roll = random.between(0, 399);
  if (roll == 0) return random.between(65'000, 70'000);
  if (roll < 16) return random.between(500, 1100);
  if (roll < 70) return random.between(0, 9);
  if (roll < 200) return random.pick({8, 16, 32, 64}) * random.between(1, 4) + random.between(-1, 1);
  return random.between(10, roll < 330 ? 80 : 300);
}

}  // namespace

void choose_sizes(const lw_signature& signature, std::uint64_t seed, Settings& trial) {
  std::set<std::string> found;
  for (const lw_parameter& parameter : std::span(signature.parameters, signature.parameter_count)) {
    for (std::string_view dimension : std::span(parameter.dimensions, parameter.rank)) {
      while (!dimension.empty()) {
        if (std::string token = take_token(dimension); is_name(token)) found.insert(std::move(token));
      }
    }
  }
  if (found.empty()) return;

  Random random(seed);
  const std::string longest = found.contains("n") ? "n" : random.pick(std::vector(found.begin(), found.end()));
  trial.emplace(longest, std::to_string(long_size(random)));
  const std::int64_t length = evaluate_size(longest, trial);
  const std::int64_t most = length > 2000 ? 2 : length > 150 ? 9 : length > 20 ? 20 : 40;
  for (const std::string& name : found) {
    Random own(seed, name);
    trial.emplace(name, std::to_string(own.percent(5) ? 0 : own.between(1, most)));
  }
}

std::int64_t evaluate_size(std::string_view expression, const Settings& sizes) {
  return Evaluator(expression, sizes).sum();
}

}  // namespace lanewise::differential
