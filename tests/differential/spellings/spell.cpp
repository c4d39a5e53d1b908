#include "differential/spellings/spell.h"

#include "differential/spellings/effects.h"
#include "differential/text.h"

namespace lanewise::spellings {
namespace {

/// More than a branch predictor learns, and few enough to stay in the cache.
constexpr int kElementsInRace = 16384;
constexpr int kTapsInRace = 5;

class KernelWriter {
 public:
  KernelWriter(const Algorithm& algorithm, const Style& style) : algorithm_(algorithm), page_(algorithm, style) {
    for (int k = 0; k < std::ssize(algorithm.effects); ++k) effects_.emplace_back(page_, k);
  }

  Spelling run() {
    declare_inputs();
    declare_outputs();
    if (has_rows()) {
      page_.block("for r in 0..m", [&] { write_row(); });
    } else {
      write_row();
    }
    const Text signature = format("kernel k({})", {differential::join(parameters_, ", ")});
    spelling_.source = (algorithm_.is_fast() ? "fast " : "") + signature + " {\n" + page_.text + "}\n";
    return std::move(spelling_);
  }

 private:
  bool has(Way way) const { return page_.style.has(way); }
  bool has_rows() const { return algorithm_.row_length != 0; }
  bool reads(Access access) const { return std::ranges::count(algorithm_.inputs, access, &Input::access) != 0; }

  void declare(const Text& name, const Text& type, const Text& setting = "") {
    parameters_.push_back(name + ": " + type);
    if (!setting.empty()) spelling_.settings.emplace_back(name, setting);
  }

  void declare_rows(const Text& name, const Text& type, const Text& length, const Text& range = "") {
    declare(name, format(has_rows() ? "{}[m, {}]" : "{}[{}]", {type, length}), range);
    arrays_with_rows_.push_back(name);
  }

  void declare_inputs() {
    const int length = has_rows() ? algorithm_.row_length : kElementsInRace;
    spelling_.settings = {{"n", std::to_string(length)},
                          {"m", std::to_string(kElementsInRace / length)},
                          {"taps", std::to_string(kTapsInRace)}};
    for (std::size_t k = 0; k < algorithm_.inputs.size(); ++k) {
      const auto& [access, type] = algorithm_.inputs[k];
      const Text size = access == Access::Stencil ? "n + 2" : access == Access::Record ? "n + n + n" : "n";
      const bool adds_two = access == Access::Stencil || access == Access::Record;
      declare_rows("a" + std::to_string(k), type, size, adds_two ? "0..50" : "0..100");
    }
    if (reads(Access::Indexed)) declare_rows("index", "i32", "n", "0.." + std::to_string(length));
    if (algorithm_.has(Effect::Kind::Window)) {
      declare("weight", algorithm_.type + "[taps]", "0..4");
      declare_rows("signal", algorithm_.type, "n + taps", "0..100");
    }
    bool has_bitmap = false;
    for (std::size_t k = 0; k < algorithm_.effects.size(); ++k) {
      const Condition& condition = algorithm_.effects[k].condition;
      has_bitmap |= std::ranges::any_of(condition.tests, &Test::is_bit);
      if (!condition.tests.empty()) {
        declare("limit" + std::to_string(k), algorithm_.type, std::to_string(condition.percent));
      }
    }
    if (has_bitmap) declare_rows("valid", "u8", "n", "0..256");
  }

  void declare_outputs() {
    for (std::size_t k = 0; k < effects_.size(); ++k) {
      const Text number = std::to_string(k);
      if (algorithm_.effects[k].kind == Effect::Kind::Histogram) {
        declare("y" + number, "mut i32[64]");
      } else if (effects_[k].fills_array()) {
        declare_rows("y" + number, "mut " + effects_[k].element_type(), "n");
      }
      const Text result = effects_[k].result_type();
      if (!result.empty()) declare("r" + number, format("out {}[{}]", {result, has_rows() ? "m" : "1"}));
    }
  }

  void write_row() {
    for (const Text& array : arrays_with_rows_) {
      if (has_rows() && has(Way::RowViews)) page_.line("let {0}_row = {0}[r]", {array});
    }
    for (EffectWriter& effect : effects_) effect.before_loop();
    if (has_exit_flag()) page_.line("var found = false");
    if (has(Way::Cursors) && reads(Access::Record)) page_.line("var at = 0");
    if (has(Way::Cursors) && reads(Access::Reversed)) page_.line("var back = n - 1");
    write_loop();
    for (EffectWriter& effect : effects_) effect.after_loop();
  }

  bool has_exit_flag() const { return has(Way::ExitFlag) && algorithm_.has(Effect::Kind::Search); }

  void write_iteration(const Text& index) {
    page_.begin_iteration(index);
    const auto write_effects = [&](std::size_t first) {
      for (EffectWriter& effect : std::span(effects_).subspan(first)) effect.in_loop();
    };
    if (has_exit_flag()) {
      effects_[0].in_loop();
      if (effects_.size() > 1) page_.block("if !found", [&] { write_effects(1); });
    } else {
      write_effects(0);
    }
    if (has(Way::Cursors) && reads(Access::Record)) page_.line("at += 3");
    if (has(Way::Cursors) && reads(Access::Reversed)) page_.line("back -= 1");
  }

  /// The counter steps before a body that may `continue`, and otherwise after it.
  void write_while(const Text& start, const Text& test, const Text& index, const Text& step) {
    page_.line(start);
    page_.block("while " + test + (has_exit_flag() ? " && !found" : ""), [&] {
      if (!has(Way::Continue)) {
        write_iteration(index);
        page_.line(step);
        return;
      }
      page_.line("let now = {}", {index});
      page_.line(step);
      write_iteration("now");
    });
  }

  void write_unrolled() {
    page_.line("var i = 0");
    page_.block("while i + 1 < n", [&] {
      write_iteration("i");
      write_iteration("(i + 1)");
      page_.line("i += 2");
    });
    const Text has_not_left = algorithm_.has(Effect::Kind::Search) ? " && i == n - 1" : "";
    page_.block("while i < n" + has_not_left, [&] {
      write_iteration("i");
      page_.line("i += 1");
    });
  }

  void write_loop() {
    const auto write_for = [&](const Text& range, const Text& index) {
      page_.block("for i in " + range, [&] { write_iteration(index); });
    };
    if (has(Way::UntilEqual)) return write_while("var i = 0", "i != n", "i", "i += 1");
    if (has(Way::CountingWhatIsLeft)) return write_while("var left = n", "left > 0", "(n - left)", "left -= 1");
    if (has(Way::NarrowCounter)) return write_while("var i: i32 = 0", "i < n", "i", "i += 1");
    if (has(Way::While) || has_exit_flag()) return write_while("var i = 0", "i < n", "i", "i += 1");
    if (has(Way::Unrolled)) return write_unrolled();
    if (has(Way::FromOne)) return write_for("1..n + 1", "(i - 1)");
    if (has(Way::Downwards)) return write_for("n - 1..-1 step -1", "i");
    if (!has(Way::InBlocks)) return write_for("0..n", "i");
    page_.block("for first in 0..n step 256", [&] { write_for("first..min(first + 256, n)", "i"); });
  }

  const Algorithm& algorithm_;
  Page page_;
  std::vector<EffectWriter> effects_;
  std::vector<Text> parameters_;
  std::vector<Text> arrays_with_rows_;
  Spelling spelling_;
};

}  // namespace

Spelling spell(const Algorithm& algorithm, const Style& style) { return KernelWriter(algorithm, style).run(); }

}  // namespace lanewise::spellings
