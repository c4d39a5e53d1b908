#include "ir/printer.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "ir/syntax.h"

namespace lanewise::ir {
namespace {

template <class... Arguments>
std::string digits(Arguments... number_and_base) {
  char buffer[32];
  return {buffer, std::to_chars(buffer, std::end(buffer), number_and_base...).ptr};
}

template <class Float, class Bits>
std::string float_text(Bits bits) {
  const auto value = std::bit_cast<Float>(bits);
  if (std::isnan(value) && bits != std::bit_cast<Bits>(std::numeric_limits<Float>::quiet_NaN())) {
    return "0x" + digits(bits, 16);
  }
  const std::string text = digits(value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string lane_text(Type type, std::int64_t bits) {
  switch (type.scalar) {
    case Scalar::Bool: return bits != 0 ? "true" : "false";
    case Scalar::F32: return float_text<float>(static_cast<std::uint32_t>(bits));
    case Scalar::F64: return float_text<double>(static_cast<std::uint64_t>(bits));
    default: return digits(bits);
  }
}

/// The lanes of a constant vector or, with `is_pattern`, of a shuffle's pattern.
std::string lanes_text(const Function& function, Type type, std::int64_t offset, bool is_pattern) {
  if (offset < 0 || offset + type.bytes() > std::ssize(function.data)) return "<?>";
  std::string text = "<";
  for (std::int64_t lane = 0; lane < type.lanes; ++lane) {
    std::int64_t bits = 0;
    std::memcpy(&bits, function.data.data() + offset + lane * type.lane_bytes(), type.lane_bytes());
    if (lane > 0) text += ' ';
    if (is_pattern) {
      text += bits == kAnyLane ? "_" : bits == kZeroLane ? "z" : digits(bits);
    } else {
      text += lane_text(type, canonical(type, bits));
    }
  }
  return text + ">";
}

/// Inlining can give several arrays one name, so later ones carry their number.
std::string array_text(const Function& function, ArrayId array) {
  const std::string number = "." + digits(index_of(array));
  if (!function.info || !function.info->arrays.contains(array)) return "@" + number;
  const auto& arrays = function.info->arrays;
  const auto same_name = [&](const Array& other) { return other.name == arrays[array].name; };
  const bool is_first = &*std::find_if(arrays.begin(), arrays.end(), same_name) == &arrays[array];
  return "@" + arrays[array].name + (is_first ? "" : number);
}

std::string operand_text(const Function& function, ValueId value, Type implied) {
  std::string text = name_of(function, value);
  if (text[0] == '%' || text[0] == '&') return text;
  const Type type = function[value].type;
  const bool is_obvious = type == implied || (type == kBool && function[value].op == Op::Const);
  return is_obvious ? text : text + ":" + name_of(type);
}

std::string immediate_text(const Function& function, const Inst& inst) {
  switch (inst.op) {
    case Op::Shuffle: return " " + lanes_text(function, kI8.with_lanes(inst.type.lanes), inst.imm, true);
    case Op::Phi: {
      const bool is_named = function.info && inst.imm >= 0 && inst.imm < std::ssize(function.info->variables);
      return is_named ? " $" + function.info->variables[inst.imm] : "";
    }
    case Op::Argument:
    case Op::Result:
    case Op::Fail:
    case Op::Require:
    case Op::Insert: return " #" + digits(inst.imm);
    default: return inst.imm != 0 ? " #" + digits(inst.imm) : "";
  }
}

std::string inst_text(const Function& function, ValueId value) {
  const Inst& inst = function[value];
  const auto args = function.args(inst);
  const bool compares = is_comparison(inst.op) && !args.empty() && function.insts.contains(args[0]);
  const Type written = compares ? function[args[0]].type : inst.type;

  std::string text = inst.type.is_void() ? "" : "%" + digits(index_of(value)) + " = ";
  text += info(inst.op).text;
  if (!inst.type.is_void()) text += " " + name_of(written);
  if (inst.array != ArrayId::none) text += " " + array_text(function, inst.array);
  const auto& predecessors = function[inst.block].predecessors;
  for (std::size_t k = 0; k < args.size(); ++k) {
    const std::string operand = operand_text(function, args[k], syntax::implied_type(inst.op, written, k));
    text += k == 0 ? " " : ", ";
    if (inst.op == Op::Phi) {
      text += "[" + name_of(k < predecessors.size() ? predecessors[k] : BlockId::none) + ": " + operand + "]";
    } else {
      text += operand;
    }
  }
  text += immediate_text(function, inst);
  for (const auto& [flag, name] : syntax::kFlagNames) {
    if ((inst.flags & flag) != 0) text.append(" ").append(name);
  }
  if (inst.line != 0) text += "  ; line " + digits(inst.line);
  return text;
}

std::string terminator_text(const Function& function, const Block& block) {
  switch (block.terminator) {
    case Terminator::Jump: return "jump " + name_of(block.targets[0]);
    case Terminator::Branch:
      return "branch " + operand_text(function, block.condition, kBool) + ", " + name_of(block.targets[0]) + ", " +
             name_of(block.targets[1]);
    case Terminator::Return: return "return";
    default: return "";  // A failing block ends in its `fail` instruction.
  }
}

std::string declarations_text(const Function& function) {
  std::string text;
  if (function.info) {
    if (!function.info->name.empty()) text += "kernel " + function.info->name + "\n";
    for (ArrayId id : function.info->arrays.ids()) {
      const Array& array = function.info->arrays[id];
      text += "array " + array_text(function, id) + " " + name_of(array.element);
      if (array.storage != id && array.storage != ArrayId::none) text += " in " + array_text(function, array.storage);
      text += array.overlaps ? " overlaps\n" : "\n";
    }
  }
  const auto is_address = [](const Inst& inst) { return inst.op == Op::DataAddress; };
  if (std::any_of(function.insts.begin(), function.insts.end(), is_address)) {
    constexpr std::size_t kBytesPerLine = 32;
    for (std::size_t k = 0; k < function.data.size(); ++k) {
      text += k % kBytesPerLine == 0 ? "data " : " ";
      text += digits(function.data[k], 16);
      if ((k + 1) % kBytesPerLine == 0 || k + 1 == function.data.size()) text += '\n';
    }
  }
  return text;
}

}  // namespace

std::string name_of(Type type) {
  const std::string name(syntax::kScalarNames[static_cast<int>(type.scalar)]);
  return type.lanes == 1 ? name : name + "x" + digits(type.lanes);
}

std::string name_of(BlockId block) { return block == BlockId::none ? "none" : "b" + digits(index_of(block)); }

std::string name_of(const Function& function, ValueId value) {
  if (!function.insts.contains(value)) return "%none";
  const Inst& inst = function[value];
  switch (inst.op) {
    case Op::Const: return lane_text(inst.type, inst.imm);
    case Op::ConstVector: return lanes_text(function, inst.type, inst.imm, false);
    case Op::Poison: return "poison";
    case Op::DataAddress: return "&" + digits(inst.imm);
    default: return "%" + digits(index_of(value));
  }
}

std::string print_inst(const Function& function, ValueId value) { return inst_text(function, value); }

std::string print_block(const Function& function, BlockId block, std::string_view indent) {
  std::string text = std::string(indent) + name_of(block) + ":";
  if (function[block].cold) text += " cold";
  if (function[block].source_loop >= 0) text += " loop " + digits(function[block].source_loop);
  text += '\n';
  const auto add_line = [&](const std::string& line) {
    if (!line.empty()) text.append(indent).append("  ").append(line).append("\n");
  };
  for (ValueId value : function.insts_of(block)) add_line(inst_text(function, value));
  add_line(terminator_text(function, function[block]));
  return text;
}

std::string print(const Function& function) {
  std::string text = declarations_text(function);
  for (BlockId block : function.order) text += print_block(function, block, "");
  return text;
}

}  // namespace lanewise::ir
