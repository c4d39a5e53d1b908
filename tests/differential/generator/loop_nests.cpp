#include "differential/generator/loop_nests.h"

#include <algorithm>
#include <span>

#include "differential/generator/draft.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

using differential::join;
using Body = std::function<void()>;

struct Counter {
  Text name;
  Text extent;
};
using Counters = std::vector<Counter>;

/// Subscripts reach up to this far past their counters.
constexpr int kMargin = 2;

class NestWriter {
 public:
  explicit NestWriter(std::uint64_t seed) : draft_(seed) {}

  Program run() {
    type_ = draft_.one_of({"i32", "i32", "i64", "i16", "u8", "f32", "f32", "f32", "f64", "f64", "f64"});
    is_fast_ = is_float(type_) && draft_.percent(30);
    mischief_ = draft_.random.pick({0, 0, 0, 5, 15, 40});
    draft_.emit("var total: {} = 0", {type_});
    if (draft_.percent(10)) {
      draft_.block(draft_.one_of({"for t in 0..k", "if k > 0"}), [&] { nests(); });
    } else {
      nests();
    }
    draft_.emit("return total");
    std::vector<Text> parameters{"long: u8[n]", "short: u8[m]", "k: i64", "most: i64"};
    for (const Matrix& each : arrays_) {
      if (each.is_local) continue;
      parameters.push_back(format("{}: {}{}[{}]", {each.name, each.is_written ? "mut " : "", type_, each.shape}));
    }
    const Text source =
        format("{}kernel k({}) -> {} {\n  {}\n}\n# DATA: k=0..3 most=-1..m+1\n",
               {is_fast_ ? "fast " : "", join(parameters, ", "), type_, join(draft_.scopes[0].lines, "\n  ")});
    return {.source = source, .has_deep_nests = true};
  }

 private:
  struct Matrix {
    Text name;
    Text shape;
    bool is_written;
    bool is_local = false;
  };

  void nests() {
    using Form = void (NestWriter::*)();
    const Form form = draft_.random.pick<Form>(
        {&NestWriter::product, &NestWriter::product, &NestWriter::product, &NestWriter::columns, &NestWriter::solve,
         &NestWriter::wavefront, &NestWriter::neighbours, &NestWriter::scaled_rows, &NestWriter::anything,
         &NestWriter::anything, &NestWriter::cursor, &NestWriter::downwards, &NestWriter::windows});
    (this->*form)();
    if (!draft_.percent(20)) return;
    if (draft_.percent(50)) between_nests();
    maybe_under(20, "k > 0", [&] { nests(); });
  }

  void maybe_under(int percent, const Text& condition, const Body& body) {
    if (!draft_.percent(percent)) return body();
    draft_.block("if " + condition, body);
  }

  /// Something that the next nest takes from the code before it.
  void between_nests() {
    const Counter own = counter("m");
    const Text name = draft_.fresh("t");
    if (draft_.percent(50)) {
      draft_.emit("var {} = 0", {name});
      loop(
          own,
          [&] {
            draft_.emit("{} += i64(short[{}] > 100)", {name, own.name});
          },
          "0..m");
      limit_ = name;
    } else {
      draft_.emit("var {}: {}[m + 2]", {name, type_});
      arrays_.insert(arrays_.begin(), {name, "m + 2", /*is_written=*/true, /*is_local=*/true});
    }
  }

  Counter counter(const Text& extent = "") {
    return {draft_.fresh("i_"), extent.empty() ? draft_.one_of({"n", "n", "m", "m", "m"}) : extent};
  }

  Text range_of(const Counter& own) {
    Counters alike;
    std::ranges::copy_if(open_, std::back_inserter(alike),
                         [&](const Counter& each) { return each.extent == own.extent; });
    if (!alike.empty() && draft_.percent(35)) {
      const char* pattern = draft_.random.pick({"0..{1}", "0..{1} + 1", "{1}..{0}", "{1} + 1..{0}", "0..{0} - {1}",
                                                "max({1} - 2, 0)..min({1} + 3, {0})", "{1} / 2..{0}"});
      return format(pattern, {own.extent, draft_.random.pick(alike).name});
    }
    if (own.extent == "m" && draft_.percent(limit_ == "most" ? 8 : 40)) return "0.." + limit_;
    return format(
        draft_.percent(85) ? "0..{}" : draft_.random.pick({"1..{}", "k..{}", "{} - 1..-1 step -1", "0..{} step 2"}),
        {own.extent});
  }

  void loop(const Counter& own, const Body& body, const Text& range = "") {
    draft_.block(format("for {} in {}", {own.name, range.empty() ? range_of(own) : range}), [&] {
      open_.push_back(own);
      if (draft_.percent(mischief_ / 2)) stray_statement();
      const Text outer_row = row_;
      if (own.extent == "m" && draft_.percent(mischief_ / 3)) pick_row(own);
      maybe_under(mischief_ / 5, format("k != {}", {own.name}), body);
      row_ = outer_row;
      if (draft_.percent(mischief_ / 2)) stray_statement();
      open_.pop_back();
    });
  }

  /// Inner loops may use a row that depends on memory which the nest writes.
  void pick_row(const Counter& own) {
    row_ = draft_.fresh("row");
    draft_.emit("let {} = {} > 0 ? {} : 0", {row_, written({own}), own.name});
  }

  void loops(std::span<const Counter> counters, const Body& body) {
    if (counters.empty()) return body();
    loop(counters[0], [&] { loops(counters.subspan(1), body); });
  }

  Counters shuffled(Counters counters) {
    for (int k = static_cast<int>(counters.size()) - 1; k > 0; --k)
      std::swap(counters[k], counters[draft_.between(0, k)]);
    return counters;
  }

  /// In a `fast` kernel the written arrays are never operands, so that every order of a sum is exact.
  Text array(const Text& shape, bool is_written) {
    const bool may_mix = !is_fast_ && draft_.percent(mischief_);
    for (const Matrix& each : arrays_) {
      const bool suits = each.shape == shape && (each.is_written == is_written || (each.is_written && may_mix));
      if (suits && draft_.percent(may_mix ? 90 : 60)) return each.name;
    }
    arrays_.push_back({draft_.fresh(is_written ? "w" : "r"), shape, is_written});
    return arrays_.back().name;
  }

  Text subscript(const Counter& by) {
    if (draft_.percent(80 - mischief_)) return by.name + " + 1";
    if (draft_.percent(mischief_ / 5)) return by.name + " + 1 + 2 * k";  // It may fail.
    return format(draft_.random.pick({"{0}", "{0}", "{0} + 2", "{0} + 2", "{1} - {0}", "{0} + k", "1"}),
                  {by.name, by.extent});
  }

  Text element(const Counters& by, bool is_written) {
    const auto padded = [](const Text& extent) { return format("{} + {}", {extent, std::to_string(kMargin)}); };
    if (by.size() == 2 && draft_.percent(6)) {
      const Text name = array(padded(by[0].extent + " * " + by[1].extent), is_written);
      return format("{}[{} * {} + {} + {}]",
                    {name, by[0].name, by[1].extent, by[1].name, draft_.percent(mischief_) ? "1" : "0"});
    }
    if (by.size() == 2 && by[0].extent == "m" && !row_.empty() && draft_.percent(70)) {
      return format("{}[{}, {}]", {array("m + 2, " + padded(by[1].extent), is_written), row_, subscript(by[1])});
    }
    if (by.size() == 2 && draft_.percent(5)) {
      return format("{}[{} + {}]", {array(by[0].extent + " + " + by[1].extent, is_written), by[0].name, by[1].name});
    }
    std::vector<Text> shape;
    std::vector<Text> subscripts;
    for (const Counter& each : by) {
      shape.push_back(padded(each.extent));
      subscripts.push_back(subscript(each));
    }
    return format("{}[{}]", {array(join(shape, ", "), is_written), join(subscripts, ", ")});
  }

  Text read(const Counters& by) { return element(by, /*is_written=*/false); }
  Text written(const Counters& by) { return element(by, /*is_written=*/true); }

  Counters some_open(int most) {
    Counters counters = shuffled(open_);
    counters.resize(std::min<std::size_t>(counters.size(), draft_.between(1, most)));
    return counters;
  }

  Text combined(const Text& a, const Text& b) {
    return format(draft_.random.pick({"{} * {}", "{} * {}", "({} + {})", "({0} - {1}) * ({0} - {1})", "max({}, {})",
                                      "({0} > {1} ? {0} : 1)", "({} + 1) * {}"}),
                  {a, b});
  }

  /// One step of a fold into `place`.
  void fold(const Text& place, const Text& term) {
    const char* pattern = draft_.random.pick({"{} += {}", "{} += {}", "{} += {}", "{} -= {}", "{0} = min({0}, {1})",
                                              "if {1} < {0} { {0} = {1} }", "if {1} > 1 { {0} += {1} }"});
    draft_.emit(!is_fast_ && draft_.percent(12) ? "{0} = {0} * 3 + {1}" : pattern, {place, term});
  }

  void stray_statement() {
    switch (draft_.between(0, 5)) {
      case 0: return draft_.emit("total += {}", {read(some_open(2))});
      case 1: return draft_.emit("assert({} != 2 || {} != 5 || k != 2)", {read(some_open(2)), open_.back().name});
      case 2: return draft_.emit("if {} > 0 { {} += 1 }", {read(some_open(2)), written(some_open(2))});
      case 3: return draft_.emit(is_fast_ ? "total += {}" : "total = total * 3 + {}", {read(some_open(2))});
      default: return draft_.emit("{} = {}", {written(some_open(3)), read(some_open(2))});
    }
  }

  Text variable(const Text& initial) {
    const Text name = draft_.fresh("s");
    draft_.emit("var {}: {} = {}", {name, type_, initial});
    return name;
  }

  void product() {
    const Counter row = counter();
    const Counter column = counter();
    Counters depth{counter(row.extent == "n" && column.extent == "n" ? "m" : "")};
    if (draft_.percent(15)) depth.push_back(counter(draft_.one_of({"3", "k"})));
    Counters cell{row, column};
    if (draft_.percent(12)) cell.push_back(counter("k"));
    const auto operand = [&](const Counter& side) {
      Counters by = depth;
      by.push_back(side);
      const Text value = read(shuffled(by));
      return draft_.percent(15) ? format("({} - {})", {value, read({draft_.percent(50) ? side : depth[0]})}) : value;
    };
    const auto term = [&] {
      const Text both = combined(operand(row), operand(column));
      return draft_.percent(8) ? format("{} + {}", {both, read({row, column})}) : both;
    };
    if (draft_.percent(40)) {
      Counters all = cell;
      all.insert(all.end(), depth.begin(), depth.end());
      return loops(shuffled(all), [&] { fold(written(shuffled(cell)), term()); });
    }
    cell = shuffled(cell);
    loops(std::span(cell).first(cell.size() - 1), [&] {
      const Text best = draft_.percent(25) ? variable("2") : "";
      loop(cell.back(), [&] { fold_cell(cell, depth, term, best); });
      if (!best.empty()) draft_.emit("{} = {}", {written({cell[0]}), best});
    });
  }

  void fold_cell(const Counters& cell, const Counters& depth, const std::function<Text()>& term, const Text& best) {
    const Text sum = variable(draft_.percent(60) ? "0" : read(shuffled(cell)));
    const Text other = draft_.percent(20) ? variable("1") : "";
    loops(depth, [&] {
      if (!other.empty() && draft_.percent(50)) {
        draft_.emit("if {0} > {1} { {1} = {0}; {2} = {3}({4}) }", {term(), sum, other, type_, depth[0].name});
        return;
      }
      fold(sum, term());
      if (!other.empty()) fold(other, term());
    });
    const Text result = other.empty() ? sum : sum + " + " + other;
    if (!best.empty()) {
      draft_.emit(is_fast_ ? "{0} = min({0}, {1})" : "if {1} < {0} { {0} = {1} + 1 }", {best, result});
    } else if (!is_fast_ && draft_.percent(10)) {
      draft_.emit("total += {}", {result});
    } else {
      draft_.emit("{} {} {}", {written(shuffled(cell)), draft_.one_of({"=", "+="}), result});
    }
  }

  /// Variables that run down each column, in one or more passes.
  void columns() {
    const Counter column = counter();
    const Text height = draft_.one_of({"n", "m"});
    loop(column, [&] {
      Text last = variable(draft_.percent(50) ? "0" : read({column}));
      for (int pass = is_fast_ ? 1 : draft_.between(1, 3); pass > 0; --pass) {
        const Counter row = counter(height);
        if (draft_.percent(25)) {
          const Text matrix = array(format("{} + 2, {} + 2", {height, column.extent}), /*is_written=*/false);
          last = variable(format("{}(sum({}[{}, {}] - {}))", {type_, matrix, draft_.one_of({":", "1:", "::2"}),
                                                              column.name, is_float(type_) ? last : "i64(1)"}));
          continue;
        }
        const Text sum = variable(last);
        loop(row, [&] {
          fold(sum, combined(read({row, column}), draft_.percent(50) ? last : read({row})));
          if (draft_.percent(35)) draft_.emit("{} = {}", {written({row, column}), sum});
        });
        last = sum;
      }
      draft_.emit("{} = {}", {written({column}), last});
    });
  }

  /// Reductions of a slice that moves with the counter, in each of the ways to write its bounds.
  void windows() {
    const Counter own = counter();
    const int taps = draft_.random.pick({3, 16, 17, 20, 31, 32, 33, 63, 65, 70, 130});
    const Text length = draft_.percent(85) ? std::to_string(taps) : "m";
    const Text padded = format("2 * {} + 2 * {} + 256", {own.extent, length});
    const Text signal = array(padded, /*is_written=*/false);
    const char* bounds =
        draft_.random.pick({"{0}:{0} + {1}", "{0}:{0} + {1}", "{0} + 1:{1} + 1 + {0}", "2 * {0}:2 * {0} + {1}",
                            "{2} - {0}:{2} - {0} + {1}", "{0} + {1}:{0}:-1", "{0}:{0} + 2 * {1}:2",
                            "{0} - 1:{0} - 1 + {1}", "i64({3}[{0}]):i64({3}[{0}]) + {1}"});
    const Text starts = own.extent == "n" ? "long" : "short";
    const Text terms = is_float(type_) ? "{}[{}]" : "i64({}[{}])";
    const Text window = format(terms, {signal, format(bounds, {own.name, length, own.extent, starts})});
    const Text weights = format(terms, {array(length, /*is_written=*/false), draft_.one_of({":", "::-1"})});
    const Text reduction = is_fast_ || draft_.percent(60)
                               ? draft_.one_of({"sum({0})", "{0} @ {1}", "sum({0} * {1})", "sum(abs({0} - {1}))"})
                               : draft_.one_of({"mean({0})", "std({0})", "nanmean({0})", "sum(cumsum({0}))"});
    loop(own, [&] {
      const Text result = format("{}({})", {type_, format(reduction, {window, weights})});
      if (draft_.percent(20)) return draft_.emit("total += {}", {result});
      if (draft_.percent(mischief_))
        return draft_.emit("{}[{} + 1] = {}", {array(padded, /*is_written=*/true), own.name, result});
      draft_.emit("{} = {}", {written({own}), result});
    });
  }

  /// Each unknown needs those before it, or in some programs those after it.
  void solve() {
    if (is_fast_) return scaled_rows();
    const Counter row = counter();
    const Counter earlier = counter(row.extent);
    const Text unknowns = array(row.extent + " + 2", /*is_written=*/true);
    const auto unknown = [&](const Counter& by) {
      return format("{}[{}]", {unknowns, draft_.percent(mischief_) ? subscript(by) : by.name + " + 1"});
    };
    const bool is_by_columns = draft_.percent(35);
    loop(row, [&] {
      if (is_by_columns) {
        if (draft_.percent(50)) draft_.emit("{} *= {}", {unknown(row), read({row})});
        loop(earlier, [&] {
          fold(unknown(earlier), combined(read({row, earlier}), draft_.percent(50) ? unknown(row) : read({row})));
        });
        return;
      }
      const Text sum = variable(read({row}));
      loop(
          earlier,
          [&] {
            draft_.emit("{} -= {} * {}", {sum, read({row, earlier}), unknown(earlier)});
          },
          draft_.percent(70) ? "0.." + row.name : "");
      draft_.emit("{} = {}", {unknown(row), sum});
    });
  }

  /// Each cell takes some of its neighbours, old or new.
  void wavefront() {
    if (is_fast_) return neighbours();
    const Counters cell{counter(), counter()};
    const Text grid = array(format("{} + 2, {} + 2", {cell[0].extent, cell[1].extent}), /*is_written=*/true);
    const auto neighbour = [&](int down, int across) {
      return format("{}[{} + {}, {} + {}]",
                    {grid, cell[0].name, std::to_string(down), cell[1].name, std::to_string(across)});
    };
    loops(draft_.percent(65) ? cell : shuffled(cell), [&] {
      Text value = draft_.percent(70) ? neighbour(1, 0) : read(shuffled(cell));
      for (int count = draft_.between(0, 3); count > 0; --count) {
        const Text other = neighbour(draft_.between(0, 2), draft_.between(0, 2));
        value = format(draft_.random.pick({"({} + {})", "({} - {})", "min({} + 1, {})"}), {value, other});
      }
      draft_.emit("{} = {} + {}", {neighbour(1, 1), value, read(draft_.percent(80) ? cell : shuffled(cell))});
    });
  }

  /// Loops over the same range, of which the later ones use what the earlier ones have made.
  void neighbours() {
    std::vector<Text> extents{draft_.one_of({"n", "m"})};
    if (draft_.percent(45)) extents.push_back(draft_.one_of({"n", "m", "20"}));
    Text made;
    for (int count = draft_.between(2, 4); count > 0; --count) {
      Counters cell;
      for (const Text& extent : extents) cell.push_back(counter(extent));
      std::vector<Text> shape;
      for (const Text& extent : extents) shape.push_back(extent + " + 2");
      const Text target = array(join(shape, ", "), /*is_written=*/true);
      const auto in = [&](const Text& name) {
        std::vector<Text> subscripts;
        for (const Counter& each : cell)
          subscripts.push_back(draft_.percent(mischief_) ? subscript(each) : each.name + " + 1");
        return format("{}[{}]", {name, join(subscripts, ", ")});
      };
      const Text sum = draft_.percent(35) ? variable("0") : "";
      const Text scale = !is_fast_ && draft_.percent(15) ? "total" : "1";
      loops(draft_.percent(75) ? cell : shuffled(cell), [&] {
        const Text value =
            format("{} + {}", {made.empty() || is_fast_ ? read(cell) : combined(in(made), read(cell)), scale});
        sum.empty() ? draft_.emit("{} = {}", {in(target), value}) : fold(sum, value);
      });
      if (sum.empty()) made = target;
      if (!sum.empty()) draft_.emit("total += {}", {sum});
    }
  }

  /// A sum of short rows' sums.
  void scaled_rows() {
    const Counter row = counter();
    const Counter column = counter(draft_.one_of({"20", "32", "n", "n", "70"}));
    loop(row, [&] {
      const Text part = draft_.percent(70) ? variable(draft_.percent(85) ? "0" : "1") : "total";
      loop(column, [&] { draft_.emit("{} += {}", {part, combined(read({row, column}), read({column}))}); });
      if (part == "total") return;
      draft_.emit(draft_.random.pick({"total += {} * {}", "total += {} * {}", "total -= {}", "total += {} + {}",
                                      "total += max({}, {})"}),
                  {part, read({row})});
    });
  }

  /// A row that is updated in place, from its end, once for each item.
  void downwards() {
    if (is_fast_) return scaled_rows();
    const Counter item = counter("m");
    const Counter place = counter("n");
    const Text row = array("n + 2", /*is_written=*/true);
    const auto update = [&] {
      const Text before = format("{}[{} + {}]", {row, place.name, draft_.one_of({"0", "1", "1", "k"})});
      const Text other = draft_.percent(15) ? format("{}({})", {type_, place.name}) : read(some_open(2));
      fold(format("{}[{} + 2]", {row, place.name}), combined(before, other));
    };
    loop(item, [&] { loop(place, update, draft_.one_of({"n - 1..-1 step -1", "n - 1..k step -1"})); });
  }

  /// A subscript that runs on through the nest.
  void cursor() {
    const Counters cell{counter(), counter()};
    const Text at = draft_.fresh("at");
    const bool is_written = draft_.percent(50);
    const Text flat = format("{}[{}]", {array(cell[0].extent + " * " + cell[1].extent + " + 2", is_written), at});
    draft_.emit("var {} = {}", {at, draft_.one_of({"0", "0", "k"})});
    loops(shuffled(cell), [&] {
      is_written ? draft_.emit("{} = {}", {flat, read(cell)}) : draft_.emit("{} += {}", {written(cell), flat});
      draft_.emit("{} += 1", {at});
    });
    if (draft_.percent(50)) draft_.emit("total += {}({})", {type_, at});
  }

  /// Any tree of loops and statements.
  void anything() {
    const bool is_long = std::ranges::count(open_, "n", &Counter::extent) == 2;
    loop(counter(is_long ? "m" : ""), [&] {
      const Text value = draft_.percent(25) ? variable(read(some_open(2))) : "";
      for (int count = draft_.random.pick({1, 1, 1, 2, 2, 3}); count > 0; --count) {
        if (open_.size() < 3 && draft_.percent(open_.size() == 1 ? 85 : 35)) {
          anything();
        } else if (draft_.percent(20)) {
          stray_statement();
        } else {
          const Text term = combined(read(some_open(2)), value.empty() ? read(some_open(3)) : value);
          draft_.percent(50) ? fold(written(some_open(2)), term)
                             : draft_.emit("{} = {}", {written(some_open(3)), term});
        }
      }
    });
  }

  Draft draft_;
  Type type_;
  bool is_fast_ = false;
  int mischief_ = 0;     // In percent: how often an access or a statement strays from the plain form.
  Text limit_ = "most";  // A bound of at most `m + 1`.
  Text row_;
  Counters open_;
  std::vector<Matrix> arrays_;
};

}  // namespace

Program generate_nests(std::uint64_t seed) { return NestWriter(seed).run(); }

}  // namespace lanewise::generator
