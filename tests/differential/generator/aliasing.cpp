#include "differential/generator/aliasing.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "differential/generator/draft.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

using differential::join;

struct Axis {
  Text extent;
  int fewest;      // Elements that it has, in most calls.
  Text counter;    // Of an open loop over it, if any.
  int margin = 0;  // How far that counter stays from either end.
};

class AliasingWriter {
 public:
  explicit AliasingWriter(std::uint64_t seed) : draft_(seed) {}

  Program run() {
    type_ = draft_.one_of({"i32", "i32", "i16", "u8", "i64", "f32", "f32", "f64"});
    choose_shape();
    std::vector<Text> parameters = choose_arrays();
    parameters.push_back("k: i64");
    draft_.emit("var total: {} = 0", {type_});
    if (draft_.percent(20)) {
      draft_.block("for t in 0..k + 1", [&] { statements(); });
    } else {
      statements();
    }
    for (const Text& name : scratch_) draft_.emit("a += {}", {name});
    draft_.emit("return total");
    const Text source = format("kernel k({}) -> {} {\n  {}\n}\n# DATA: k=0..2\n",
                               {join(parameters, ", "), type_, join(draft_.scopes[0].lines, "\n  ")});
    return {.source = source, .is_quadratic = axes_.size() > 2 || has_two_sizes(), .tests_aliasing = true};
  }

 private:
  bool has_two_sizes() const { return std::ranges::count(axes_, "m", &Axis::extent) != 0; }

  void choose_shape() {
    const int rank = draft_.random.pick({1, 1, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 8});
    for (int axis = 0; axis < rank; ++axis) {
      const int length = rank > 4   ? draft_.random.pick({1, 1, 2})
                         : rank > 2 ? draft_.random.pick({1, 2, 2, 3, 4})
                                    : draft_.random.pick({2, 2, 3, 4, 4, 4, 5, 8});
      axes_.push_back({std::to_string(length), length});
    }
    if (draft_.percent(25)) return;
    axes_[draft_.percent(75) ? 0 : draft_.between(0, rank - 1)] = {"n", 3};
    Axis& other = axes_[draft_.between(0, rank - 1)];
    if (other.extent != "n" && draft_.percent(30)) other = {"m", 2};
  }

  /// Gives the parameters.
  std::vector<Text> choose_arrays() {
    std::vector<Text> extents;
    for (const Axis& axis : axes_) extents.push_back(axis.extent);
    const Text type = format("{}[{}]", {type_, join(extents, ", ")});
    std::vector<Text> parameters;
    const int count = draft_.random.pick({1, 2, 2, 2, 2, 3});
    for (int k = 0; k < count; ++k) {
      const Text name(1, static_cast<char>('a' + k));
      const bool is_written = k == 0 || draft_.percent(35);
      parameters.push_back(format("{}: {}{}", {name, is_written ? "mut " : "", type}));
      readable_.push_back(name);
      if (is_written) writable_.push_back(name);
    }
    if (draft_.percent(20)) {
      draft_.emit("var s: {}", {type});
      for (std::vector<Text>* names : {&readable_, &writable_, &scratch_}) names->push_back("s");
    }
    return parameters;
  }

  void statements() {
    for (int count = draft_.random.pick({1, 1, 2, 3, 3, 4, 5}); count > 0; --count) {
      const int kind = draft_.between(0, 9);
      if (kind < 2) {
        assign([&](const Text& name) { return name; });
      } else if (kind < 4) {
        view_statement();
      } else if (kind < 6) {
        element_statement();
      } else {
        loop_nest();
      }
    }
  }

  Text subscript(const Axis& axis) {
    if (!axis.counter.empty() && draft_.percent(97)) {
      const int offset = draft_.between(-axis.margin, axis.margin);
      if (draft_.percent(2)) return format("{} - 1 - {}", {axis.extent, axis.counter});
      return offset == 0 ? axis.counter
                         : format("{} {} {}", {axis.counter, offset < 0 ? "-" : "+", std::to_string(std::abs(offset))});
    }
    if (axis.fewest > 1 && draft_.percent(5)) return "k";
    return draft_.percent(8) ? axis.extent + " - 1" : draft_.number(0, axis.fewest - 1);
  }

  Text element(const Text& name) {
    std::vector<Text> subscripts;
    for (const Axis& axis : axes_) subscripts.push_back(subscript(axis));
    return format("{}[{}]", {name, join(subscripts, ", ")});
  }

  /// `part` names some elements of an array, as many each time.
  template <class Part>
  void assign(Part part) {
    const auto operand = [&] { return part(draft_.random.pick(readable_)); };
    Text value = operand();
    const int form = draft_.between(0, 9);
    if (form < 5) value = format("{} {} {}", {value, draft_.one_of({"+", "*"}), draft_.number(2, 9)});
    if (form == 5 || form == 6) value = format("{} {} {}", {value, draft_.one_of({"+", "-"}), operand()});
    if (form == 7)
      value = format("{} + {}", {value, draft_.percent(50) ? "total" : element(draft_.random.pick(readable_))});
    if (form == 8) value = draft_.number(0, 99);
    draft_.emit("{} {} {}", {part(draft_.random.pick(writable_)), draft_.one_of({"=", "=", "=", "+="}), value});
  }

  void element_statement() {
    const auto any_element = [&] { return element(draft_.random.pick(readable_)); };
    if (draft_.percent(15)) {
      draft_.emit("total += {}", {any_element()});
    } else if (draft_.percent(6)) {
      draft_.block(format("if {} > {}", {any_element(), any_element()}), [&] { element_statement(); });
    } else {
      assign([&](const Text& name) { return element(name); });
    }
  }

  /// Rows, columns, fields and blocks.
  void view_statement() {
    enum class Cut : std::uint8_t { Fixed, Whole, Shortened };
    std::vector<Cut> cuts;
    for (const Axis& axis : axes_) {
      const bool is_fixed = draft_.percent(axis.counter.empty() ? 45 : 95);
      cuts.push_back(is_fixed ? Cut::Fixed : axis.fewest > 1 && draft_.percent(25) ? Cut::Shortened : Cut::Whole);
    }
    const auto view = [&](const Text& name) {
      std::vector<Text> parts;
      for (std::size_t k = 0; k < axes_.size(); ++k) {
        if (cuts[k] == Cut::Fixed) parts.push_back(subscript(axes_[k]));
        if (cuts[k] == Cut::Whole) parts.push_back(draft_.percent(6) ? "::-1" : ":");
        if (cuts[k] == Cut::Shortened)
          parts.push_back(draft_.percent(50) ? "1:" : format(":{} - 1", {axes_[k].extent}));
      }
      while (!parts.empty() && parts.back() == ":") parts.pop_back();
      return parts.empty() ? name : format("{}[{}]", {name, join(parts, ", ")});
    };
    const bool is_array = std::ranges::any_of(cuts, [](Cut cut) { return cut != Cut::Fixed; });
    if (is_array && draft_.percent(25)) {
      const Text reduction = draft_.one_of({"sum", "sum", "min", "max"});
      draft_.emit("total += {}({}({}))", {type_, reduction, view(draft_.random.pick(readable_))});
    } else {
      assign(view);
    }
  }

  /// Over neighbouring axes, mostly in order, so that the nest may collapse; or over one, whose records have fields.
  void loop_nest() {
    const int rank = static_cast<int>(axes_.size());
    const int first = draft_.percent(65) ? 0 : draft_.between(0, rank - 1);
    std::vector<int> order(std::min(rank - first, draft_.random.pick({1, 1, 1, 2, 2, 3})));
    std::iota(order.begin(), order.end(), first);
    if (draft_.percent(12)) std::ranges::reverse(order);
    open_loops(order);
  }

  void open_loops(std::span<const int> order) {
    if (order.empty()) {
      loop_body();
      return;
    }
    Axis& axis = axes_[order[0]];
    axis.counter = draft_.fresh("j");
    axis.margin = axis.fewest > 2 && draft_.percent(20) ? 1 : 0;
    const Text range = axis.margin > 0     ? format("1..{} - 1", {axis.extent})
                       : draft_.percent(6) ? format("{} - 1..-1 step -1", {axis.extent})
                                           : "0.." + axis.extent;
    draft_.block(format("for {} in {}", {axis.counter, range}), [&] { open_loops(order.subspan(1)); });
    axis.counter.clear();
  }

  void loop_body() {
    const Axis& last = axes_.back();
    if (last.counter.empty() && last.fewest > 1 && draft_.percent(35)) {
      like_fields();
      return;
    }
    for (int count = draft_.between(1, 6); count > 0; --count) {
      draft_.percent(92) ? element_statement() : view_statement();
    }
  }

  /// The same work on neighbouring fields, in any order and among other statements, which invites groups and packs.
  void like_fields() {
    const Axis& last = axes_.back();
    const int width = draft_.random.pick({2, 2, std::min(4, last.fewest), last.fewest});
    std::vector<Text> row;
    for (const Axis& axis : std::span(axes_).first(axes_.size() - 1)) row.push_back(subscript(axis) + ", ");

    std::vector<Text> lines;
    for (int count = draft_.between(1, 3); count > 0; --count) {
      const Text target = draft_.random.pick(writable_);
      const Text source = draft_.random.pick(readable_);
      const int to = draft_.between(0, last.fewest - width);
      const int from = draft_.between(0, last.fewest - width);
      for (int field = 0; field < width; ++field) {
        const auto place = lines.begin() + draft_.between(0, static_cast<int>(lines.size()));
        lines.insert(place,
                     format("{1}[{0}{2}] = {3}[{0}{4}] * 3 + 1",
                            {join(row, ""), target, std::to_string(to + field), source, std::to_string(from + field)}));
      }
    }
    for (const Text& line : lines) {
      draft_.emit("{}", {line});
      if (draft_.percent(12)) element_statement();
    }
  }

  Draft draft_;
  Type type_;
  std::vector<Axis> axes_;
  std::vector<Text> readable_;
  std::vector<Text> writable_;
  std::vector<Text> scratch_;
};

}  // namespace

Program generate_aliasing(std::uint64_t seed) { return AliasingWriter(seed).run(); }

}  // namespace lanewise::generator
