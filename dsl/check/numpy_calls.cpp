#include "dsl/check/numpy_calls.h"

#include <bit>

#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

using syntax::Node;
using syntax::NodeKind;

class AlongReader {
 public:
  AlongReader(const ArrayRule& rule, int rank, Reporter& reporter, const ConstantReader& constant_of)
      : rule_(rule), rank_(rank), reporter_(reporter), constant_of_(constant_of) {}

  std::optional<Along> read(const Node& call) {
    std::vector<std::string_view> given;
    for (const Node* arg : call.args.subspan(1)) {
      const bool is_keyword = arg->kind == NodeKind::Keyword;
      const std::string_view name = is_keyword ? arg->text : arg == call.args[1] ? "axis" : "";
      if (!takes(name)) return refuse_argument(*arg, name);
      if (std::ranges::count(given, name) != 0) return refuse(*arg, concat(quoted(name), " is given twice"));
      given.push_back(name);
      if (!read_value(name, is_keyword ? *arg->args[0] : *arg)) return std::nullopt;
    }
    return along_;
  }

 private:
  bool takes(std::string_view name) const {
    if (name == "axis") return rule_.kind != ExprKind::Length;
    if (name == "ddof") return rule_.reduction == Reduction::Var || rule_.reduction == Reduction::Std;
    return name == "keepdims" && rule_.kind == ExprKind::Reduce;
  }

  std::nullopt_t refuse(const Node& node, std::string_view message, std::string_view hint = {}) {
    reporter_.error(node.position, message, hint);
    return std::nullopt;
  }

  std::nullopt_t refuse_argument(const Node& arg, std::string_view name) {
    std::string keywords;
    for (const std::string_view each : {"axis", "keepdims", "ddof"}) {
      if (takes(each)) keywords += concat(keywords.empty() ? ", and also `" : ", `", each, "=`");
    }
    return refuse(arg, concat(quoted(rule_.name), " takes one array", keywords),
                  name == "dtype" ? "convert the array to that type instead, as in `f32(x)`" : "");
  }

  std::optional<std::int64_t> constant(std::string_view name, const Node& value) {
    if (const std::optional<std::int64_t> known = constant_of_(value)) return known;
    return refuse(value, concat(quoted(name), " must be a constant ", name == "keepdims" ? "bool" : "integer"));
  }

  bool read_value(std::string_view name, const Node& value) {
    if (name == "axis") return is_none(value) || read_axes(value);
    const std::optional<std::int64_t> known = constant(name, value);
    if (!known) return false;
    if (name == "keepdims") {
      along_.keeps_axes = *known != 0;
      return true;
    }
    along_.ddof = static_cast<std::int32_t>(*known);
    if (along_.ddof != *known) refuse(value, "`ddof` must fit i32");
    return along_.ddof == *known;
  }

  bool read_axes(const Node& value) {
    along_.axes = 0;
    if (value.kind != NodeKind::Tuple) return add_axis(value).has_value();
    if (rule_.finds_index() || rule_.kind == ExprKind::RunningSum) {
      refuse(value, concat(quoted(rule_.name), " works along one axis, or along all"));
      return false;
    }
    return std::ranges::all_of(value.args, [&](const Node* axis) { return add_axis(*axis).has_value(); });
  }

  std::optional<std::int64_t> add_axis(const Node& value) {
    const std::optional<std::int64_t> given = constant("axis", value);
    if (!given) return std::nullopt;
    if (*given < -rank_ || *given >= rank_) {
      return refuse(value, concat("axis ", *given, " is out of range for an array of ", counted(rank_, "dimension")),
                    concat("its axes are 0 to ", rank_ - 1, ", or ", -rank_, " to -1 from the end"));
    }
    const std::int64_t axis = *given < 0 ? *given + rank_ : *given;
    if (along_.has(axis)) return refuse(value, concat("axis ", axis, " is given twice"));
    along_.axes |= 1 << axis;
    return axis;
  }

  const ArrayRule& rule_;
  int rank_;
  Reporter& reporter_;
  const ConstantReader& constant_of_;
  Along along_{.axes = all_axes(rank_), .skips_nan = rule_.skips_nan};
};

}  // namespace

const ArrayRule* array_rule_for(const Node& call) {
  const bool has_two_values = call.args.size() > 1 && call.args[1]->kind != NodeKind::Keyword;
  if ((call.text == "min" || call.text == "max") && (has_two_values || call.args.empty())) return nullptr;
  return find_rule(array_rules(), call.text);
}

std::optional<Along> read_along(const ArrayRule& rule, const Node& call, int rank, Reporter& reporter,
                                const ConstantReader& constant_of) {
  return AlongReader(rule, rank, reporter, constant_of).read(call);
}

int rank_of_result(const ArrayRule& rule, int rank, Along along) {
  if (rule.kind == ExprKind::RunningSum) return along.axes == all_axes(rank) ? 1 : rank;
  return along.keeps_axes ? rank : rank - std::popcount(along.axes);
}

bool starts_with_value(const Node& call) { return !call.args.empty() && call.args[0]->kind != NodeKind::Keyword; }

bool has_keyword(const Node& call) {
  return std::ranges::any_of(
      call.args, [](const Node* arg) { return arg->kind == NodeKind::Keyword || arg->kind == NodeKind::Tuple; });
}

std::string misplaced_argument(const Node& argument) {
  if (argument.kind == NodeKind::Tuple) return "a tuple can only list the axes of a reduction";
  return concat("only a reduction takes arguments by name, so leave out ", quoted(concat(argument.text, "=")));
}

const Node& without_open_bound(const Node& call, Arena& arena) {
  if (call.text != "clip" || call.args.size() != 3 || is_none(*call.args[1]) == is_none(*call.args[2])) return call;
  const bool is_open_below = is_none(*call.args[1]);
  Node& closed = *arena.make(call);
  closed.text = is_open_below ? "minimum" : "maximum";
  closed.args = arena.list({call.args[0], call.args[is_open_below ? 2 : 1]});
  return closed;
}

}  // namespace lanewise::dsl
