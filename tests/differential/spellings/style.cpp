#include "differential/spellings/style.h"

#include "differential/random.h"
#include "differential/text.h"

namespace lanewise::spellings {
namespace {

bool runs_in_any_order(const Effect& effect) {
  using Kind = Effect::Kind;
  return effect.kind != Kind::Difference && effect.kind != Kind::PlaceOfLeast && effect.kind != Kind::RunningSum &&
         effect.kind != Kind::Filter && effect.kind != Kind::Search;
}

}  // namespace

Style choose_style(const Algorithm& algorithm, std::uint64_t seed) {
  differential::Random random(seed, "style");
  Style style;
  const auto sometimes = [&](int chance, Way first, Way last) {
    if (!random.percent(chance)) return;
    style.ways.push_back(static_cast<Way>(random.between(static_cast<int>(first), static_cast<int>(last))));
  };
  sometimes(60, Way::While, Way::InBlocks);
  sometimes(70, Way::Ternary, Way::TimesBool);
  sometimes(40, Way::ExitFlag, Way::ExitFlag);
  sometimes(35, Way::InScratch, Way::InOutput);
  for (auto way = static_cast<int>(Way::EagerConnectives); way <= static_cast<int>(Way::RowViews); ++way) {
    sometimes(25, static_cast<Way>(way), static_cast<Way>(way));
  }

  if (!std::ranges::all_of(algorithm.effects, runs_in_any_order)) std::erase(style.ways, Way::Downwards);
  // `break` leaves only one loop, and `continue` would skip the second copy of the body.
  if (algorithm.has(Effect::Kind::Search)) std::erase(style.ways, Way::InBlocks);
  if (style.has(Way::Unrolled)) std::erase(style.ways, Way::Continue);
  if (style.has(Way::Unrolled)) std::erase(style.ways, Way::ExitFlag);
  if (style.has(Way::Downwards)) std::erase(style.ways, Way::Cursors);
  return style;
}

Text describe(const Style& style) {
  constexpr const char* kNames[] = {"while",
                                    "until equal",
                                    "from one",
                                    "counting what is left",
                                    "downwards",
                                    "narrow counter",
                                    "unrolled",
                                    "in blocks",
                                    "ternary",
                                    "continue",
                                    "nested ifs",
                                    "else arm",
                                    "flag",
                                    "times bool",
                                    "exit flag",
                                    "in scratch",
                                    "in output",
                                    "eager connectives",
                                    "unset at first",
                                    "powers",
                                    "extrema by tests",
                                    "named operands",
                                    "cursors",
                                    "shifts",
                                    "row views"};
  static_assert(std::size(kNames) == static_cast<std::size_t>(Way::RowViews) + 1);
  std::vector<Text> names;
  for (const Way way : style.ways) names.emplace_back(kNames[static_cast<int>(way)]);
  return names.empty() ? "plain" : differential::join(names, ", ");
}

}  // namespace lanewise::spellings
