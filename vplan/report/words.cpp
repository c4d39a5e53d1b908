// The frontend leaves the user's words on accesses, on the phis of variables and on the values of `let`s. Any other
// value is written as an expression over those, as deep as stays readable.

#include "vplan/report/words.h"

#include <algorithm>
#include <optional>

#include "ir/printer.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;

constexpr int kDeepest = 4;

/// As in the language, from the loosest.
enum class Precedence : std::uint8_t { Comparison, Or, Xor, And, Shift, Sum, Product, Atom };

struct Phrase {
  std::string text;
  Precedence precedence = Precedence::Atom;

  /// As an operand that must bind at least so tightly.
  std::string at_least(Precedence needed) const { return precedence < needed ? "(" + text + ")" : text; }
};

struct Operator {
  const char* sign;
  Precedence precedence;
};

std::optional<Operator> operator_for(Op op) {
  using enum Op;
  switch (op) {
    case Add:
    case FAdd: return Operator{" + ", Precedence::Sum};
    case Sub:
    case FSub: return Operator{" - ", Precedence::Sum};
    case Mul:
    case FMul: return Operator{" * ", Precedence::Product};
    case SDiv:
    case UDiv:
    case FDiv: return Operator{" / ", Precedence::Product};
    case SRem:
    case URem: return Operator{" % ", Precedence::Product};
    case Shl: return Operator{" << ", Precedence::Shift};
    case LShr:
    case AShr: return Operator{" >> ", Precedence::Shift};
    case And: return Operator{" & ", Precedence::And};
    case Xor: return Operator{" ^ ", Precedence::Xor};
    case Or: return Operator{" | ", Precedence::Or};
    case Eq:
    case FEq: return Operator{" == ", Precedence::Comparison};
    case Ne:
    case FNe: return Operator{" != ", Precedence::Comparison};
    case SLt:
    case FLt: return Operator{" < ", Precedence::Comparison};
    case SLe:
    case FLe: return Operator{" <= ", Precedence::Comparison};
    default: return std::nullopt;
  }
}

const char* function_for(Op op) {
  using enum Op;
  switch (op) {
    case SMin:
    case UMin: return "min";
    case SMax:
    case UMax: return "max";
    case Abs: return "abs";
    case Select: return "where";
    default: return nullptr;
  }
}

bool is_conversion(Op op) {
  using enum Op;
  return op == SExt || op == ZExt || op == Narrow || op == SToF || op == UToF || op == FConvert || op == FromHalf ||
         op == ToHalf;
}

class Describer {
 public:
  explicit Describer(const ir::Function& function) : function_(function), info_(*function.info) {}

  Phrase describe(ValueId value, int depth = 0) const {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::Const) return {ir::name_of(function_, value)};
    if (inst.op == Op::Phi && inst.imm >= 0) return {info_.variables[inst.imm]};
    if (inst.spelling >= 0) return {info_.variables[inst.spelling]};
    if (inst.op == Op::Argument && inst.imm < std::ssize(info_.slots) && !info_.slots[inst.imm].empty()) {
      const std::string& text = info_.slots[inst.imm];  // That of a dimension may be an expression.
      const bool is_word = text.find_first_of(" +-*/%") == std::string::npos;
      return {text, is_word ? Precedence::Atom : Precedence::Comparison};
    }
    if (depth == kDeepest) return {"..."};
    if (inst.op == Op::Load || inst.op == Op::Store) return element(inst, depth + 1);
    if (is_conversion(inst.op)) return describe(inst.args[0], depth);
    if (const std::optional<Operator> infix = operator_for(inst.op)) return binary(inst, *infix, depth + 1);
    const char* name = function_for(inst.op);
    return name != nullptr ? call(inst, name, depth + 1) : Phrase{"..."};
  }

  std::string describe(const analysis::Polynomial& polynomial) const {
    std::string text;
    const auto append = [&](std::int64_t coefficient, const std::string& factors) {
      std::string number = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
      if (!factors.empty()) number = number == "1" ? factors : number + " * " + factors;
      if (coefficient < 0) text += text.empty() ? "-" : " - ";
      if (coefficient >= 0 && !text.empty()) text += " + ";
      text += number;
    };
    const bool is_one_term = polynomial.terms.size() == 1 && polynomial.constant == 0;
    for (const bool negative : {false, true}) {
      for (const analysis::Term& term : polynomial.terms) {
        if ((term.coefficient < 0) == negative) append(term.coefficient, product(term, is_one_term));
      }
    }
    if (polynomial.constant != 0 || text.empty()) append(polynomial.constant, "");
    return text;
  }

 private:
  std::string product(const analysis::Term& term, bool stands_alone) const {
    if (term.is_linear() && term.coefficient == 1) {
      return describe(term.factors[0]).at_least(stands_alone ? Precedence::Comparison : Precedence::Sum);
    }
    std::string text;
    for (ValueId factor : term.factors) {
      if (factor != ValueId::none) text += (text.empty() ? "" : " * ") + describe(factor).at_least(Precedence::Atom);
    }
    return text;
  }

  /// An access that a pass has made up.
  Phrase element(const ir::Inst& access, int depth) const {
    std::string subscripts;
    for (ValueId link = access.args[1]; function_[link].op == Op::Subscript; link = function_[link].args[0]) {
      subscripts.insert(0, describe(function_[link].args[1], depth).text + (subscripts.empty() ? "" : ", "));
    }
    return {info_.arrays[access.array].name + "[" + subscripts + "]"};
  }

  Phrase binary(const ir::Inst& inst, Operator infix, int depth) const {
    const auto tighter = static_cast<Precedence>(static_cast<int>(infix.precedence) + 1);
    const bool is_arithmetic = infix.precedence >= Precedence::Sum;  // Few readers know how the others bind.
    const Phrase first = describe(inst.args[0], depth);
    const std::string left = first.at_least(is_arithmetic ? infix.precedence : Precedence::Product);
    const std::string right = describe(inst.args[1], depth).at_least(std::max(tighter, Precedence::Product));
    if (inst.op == Op::Add && right.starts_with('-')) return {left + " - " + right.substr(1), infix.precedence};
    return {left + infix.sign + right, infix.precedence};
  }

  Phrase call(const ir::Inst& inst, const char* name, int depth) const {
    std::string arguments;
    for (ValueId arg : function_.args(inst)) arguments += (arguments.empty() ? "" : ", ") + describe(arg, depth).text;
    return {name + ("(" + arguments + ")")};
  }

  const ir::Function& function_;
  const ir::KernelInfo& info_;
};

}  // namespace

std::string describe_value(const ir::Function& function, ValueId value) {
  return Describer(function).describe(value).text;
}

std::string describe_trip_count(const analysis::Analyses& analyses, analysis::LoopId loop) {
  const auto& trips = analyses.trip_counts[loop];
  if (!trips) return "";
  std::string text =
      trips->constant ? std::to_string(*trips->constant) : Describer(analyses.function).describe(trips->distance);
  if (!trips->constant && trips->stride != 1) text = "ceil((" + text + ") / " + std::to_string(trips->stride) + ")";
  return trips->exact ? text : "at most " + text;
}

}  // namespace lanewise::vplan
