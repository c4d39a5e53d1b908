#include "differential/spellings/algorithm.h"

#include <algorithm>
#include <set>

#include "differential/random.h"
#include "differential/text.h"

namespace lanewise::spellings {
namespace {

using differential::Random;
using Kind = Effect::Kind;

bool needs_condition(Kind kind) {
  return kind == Kind::Choose || kind == Kind::Count || kind == Kind::Any || kind == Kind::Filter ||
         kind == Kind::Search;
}

bool may_have_condition(Kind kind) {
  return needs_condition(kind) || kind == Kind::Store || kind == Kind::Update || kind == Kind::Sum ||
         kind == Kind::Least || kind == Kind::Histogram;
}

class Inventor {
 public:
  explicit Inventor(std::uint64_t seed) : random_(seed, "algorithm") {}

  Algorithm run() {
    algorithm_.type = random_.pick({"f32", "f32", "f64", "i32", "i32", "i64"});
    if (random_.percent(25)) algorithm_.row_length = random_.pick({12, 50, 250});
    if (random_.percent(12)) algorithm_.effects.push_back({Kind::Search});
    for (int count = random_.pick({1, 1, 1, 2, 2, 3}); std::ssize(algorithm_.effects) < count;) {
      algorithm_.effects.push_back({static_cast<Kind>(random_.between(0, static_cast<int>(Kind::Search) - 1))});
    }
    for (int count = random_.pick({1, 2, 2, 3}); count > 0; --count) algorithm_.inputs.push_back(input());
    for (Effect& effect : algorithm_.effects) {
      // Sums of floats stay small, so that every order of adding them is exact on small integers.
      effect.value = value(algorithm_.is_fast() ? 1 : 2);
      if (needs_condition(effect.kind) || (may_have_condition(effect.kind) && random_.percent(40))) {
        effect.condition = condition(effect.kind != Kind::Search);
      }
    }
    return algorithm_;
  }

 private:
  int any_input() { return static_cast<int>(random_.between(0, std::ssize(algorithm_.inputs) - 1)); }

  Input input() {
    Input input{.type = algorithm_.type};
    if (!algorithm_.is_fast() && random_.percent(25)) input.type = random_.pick({"u8", "i16"});
    if (!algorithm_.inputs.empty() && random_.percent(45)) {
      input.access = static_cast<Access>(random_.between(1, static_cast<int>(Access::Clamped)));
    }
    return input;
  }

  Value value(int depth) {
    if (depth == 0 || random_.percent(25)) return {.input = any_input()};
    const bool may_round = algorithm_.is_float() && !algorithm_.is_fast();
    const auto last = static_cast<int>(may_round ? Value::Kind::Root : Value::Kind::Magnitude);
    Value result{static_cast<Value::Kind>(random_.between(1, last))};
    const bool is_unary = result.kind == Value::Kind::Scale || result.kind == Value::Kind::Square ||
                          result.kind >= Value::Kind::Magnitude;
    for (int count = is_unary ? 1 : 2; count > 0; --count) result.operands.push_back(value(depth - 1));
    return result;
  }

  /// A search's never holds in a race, so that the whole array is searched.
  Condition condition(bool may_hold) {
    Condition result{.needs_all = random_.percent(60), .percent = may_hold ? random_.pick({2, 50, 50, 95}) : 0};
    for (int count = random_.pick({1, 1, 2, 3}); count > 0; --count) {
      result.tests.push_back({any_input(), may_hold && random_.percent(12)});
    }
    return result;
  }

  Random random_;
  Algorithm algorithm_;
};

void add_simpler_effects(const Algorithm& algorithm, std::size_t index, std::vector<Algorithm>& simpler) {
  const auto changed = [&]() -> Effect& { return simpler.emplace_back(algorithm).effects[index]; };
  const Effect& effect = algorithm.effects[index];
  for (const Value& operand : effect.value.operands) changed().value = operand;
  if (effect.value.input != 0) changed().value.input = 0;
  const std::vector<Test>& tests = effect.condition.tests;
  for (std::size_t k = 0; k < tests.size(); ++k) {
    if (tests[k].is_bit) changed().condition.tests[k].is_bit = false;
    if (tests.size() == 1 && needs_condition(effect.kind)) continue;
    std::vector<Test>& fewer = changed().condition.tests;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(k));
  }
}

}  // namespace

bool Algorithm::has(Effect::Kind kind) const { return std::ranges::count(effects, kind, &Effect::kind) != 0; }

bool Algorithm::is_fast() const { return is_float() && (has(Kind::Sum) || has(Kind::RunningSum)); }

Algorithm invent(std::uint64_t seed) { return Inventor(seed).run(); }

std::vector<Algorithm> simplifications(const Algorithm& algorithm) {
  std::vector<Algorithm> simpler;
  for (std::ptrdiff_t k = 0; k < std::ssize(algorithm.effects) && algorithm.effects.size() > 1; ++k) {
    std::vector<Effect>& fewer = simpler.emplace_back(algorithm).effects;
    fewer.erase(fewer.begin() + k);
  }
  if (algorithm.row_length != 0) simpler.emplace_back(algorithm).row_length = 0;
  for (std::size_t k = 0; k < algorithm.inputs.size(); ++k) {
    const Input& input = algorithm.inputs[k];
    if (input.access != Access::Dense) simpler.emplace_back(algorithm).inputs[k].access = Access::Dense;
    if (input.type != algorithm.type) simpler.emplace_back(algorithm).inputs[k].type = algorithm.type;
  }
  for (std::size_t k = 0; k < algorithm.effects.size(); ++k) add_simpler_effects(algorithm, k, simpler);
  return simpler;
}

Text describe(const Algorithm& algorithm) {
  constexpr const char* kEffects[] = {"store",       "choose", "clamp",     "update", "difference", "window",
                                      "iterate",     "sum",    "count",     "any",    "least",      "place of least",
                                      "running sum", "filter", "histogram", "search"};
  constexpr const char* kAccesses[] = {"",        "stencil", "record",   "reversed",
                                       "indexed", "blocked", "periodic", "clamped"};
  std::set<Text> words;
  for (const Effect& effect : algorithm.effects) {
    const bool is_optional = !effect.condition.tests.empty() && !needs_condition(effect.kind);
    words.insert(kEffects[static_cast<int>(effect.kind)] + Text(is_optional ? " if" : ""));
    if (std::ranges::any_of(effect.condition.tests, &Test::is_bit)) words.insert("bitmap");
  }
  for (const Input& input : algorithm.inputs) {
    if (input.access != Access::Dense) words.insert(kAccesses[static_cast<int>(input.access)]);
    if (input.type != algorithm.type) words.insert("narrow");
  }
  if (algorithm.row_length != 0) words.insert("rows");
  return differential::join({words.begin(), words.end()}, ", ");
}

}  // namespace lanewise::spellings
