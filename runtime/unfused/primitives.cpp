#include "runtime/unfused/primitives.h"

#include <algorithm>
#include <atomic>

#include "dsl/derived.h"
#include "runtime/compile/growing_list.h"
#include "runtime/compile/scope.h"
#include "runtime/scalar.h"

namespace lanewise::runtime {
namespace {

using dsl::ExprKind;

struct Library {
  Unit unit{{}, {}};  // An empty program, for its default options.
  GrowingList<Primitive> primitives;
  std::atomic<int> count = 0;
};

/// Never destroyed, since a formula may run in an exit handler.
Library& library() {
  const ForkBarrier barrier;  // The first use makes it.
  static Library& instance = *new Library;
  return instance;
}

Compiled compile_primitive(const dsl::Function& kernel) {
  Phases unreported;
  return compile(library().unit, kernel, {}, /*interruptible=*/false, unreported);
}

}  // namespace

Primitive::Key::Key(const dsl::Expr& node) : kind(node.kind), type(node.type) {
  if (kind == ExprKind::Operation) op = node.op;
  if (is_operation(node, dsl::Op::Power)) exponent = node.arg(1).bits;
  if (kind == ExprKind::Call) callee = node.callee;
  if (kind == ExprKind::Reduce) {
    reduction = node.reduction;
    skips_nan = node.along.skips_nan;
    ddof = node.along.ddof;
  }
  for (std::size_t k = 0; k < node.args.size(); ++k) {
    operand_types[k] = node.arg(k).type;
    is_vector[k] = node.rank == 0 || node.arg(k).rank != 0;
  }
}

bool Primitive::suits(const dsl::Expr& node) {
  if (node.args.empty() || node.args.size() > kMostOperands) return false;
  if (node.kind == ExprKind::Reduce) return node.rank == 0 && node.arg(0).rank == 1;
  if (node.kind != ExprKind::Call) return node.kind == ExprKind::Operation;
  // Any other function goes away with its program.
  const auto is_scalar = [](const dsl::Parameter& parameter) { return parameter.symbol->rank == 0; };
  return node.callee->in_prelude && std::ranges::all_of(node.callee->parameters, is_scalar);
}

const Primitive* Primitive::find(const Key& key) {
  return library().primitives.find([&](const Primitive& primitive) { return primitive.key_ == key; });
}

bool Primitive::are_many() {
  constexpr int kMany = 512;
  return library().count >= kMany;
}

const Primitive& Primitive::of(const dsl::Expr& node) {
  const Key key(node);
  if (const Primitive* found = find(key)) return *found;
  ++library().count;
  dsl::Arena arena;
  const dsl::Function& kernel = dsl::kernel_of_node(node, key.is_vector, arena);
  return library().primitives.add(Primitive(key, compile_primitive(kernel), frontend::lay_out_frame(kernel)),
                                  [&](const Primitive& rival) { return rival.key_ == key; });
}

bool Primitive::run(std::span<const void* const> operands, std::int64_t count, void* result) const {
  constexpr std::size_t kSlotsOfVector = 3;
  std::array<std::uint64_t, frontend::helper::kEnd + (kMostOperands + 1) * kSlotsOfVector> frame;
  const auto place_vector = [&](std::size_t parameter, const void* elements) {
    frame[layout_.parameters[parameter]] = reinterpret_cast<std::uintptr_t>(elements);
    frame[layout_.parameters[parameter] + 1] = count;
  };
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (key_.is_vector[k]) {
      place_vector(k, operands[k]);
    } else {
      frame[layout_.parameters[k]] = read_bytes(operands[k], dsl::size_of(key_.operand_types[k]));
    }
  }
  const bool reduces = key_.kind == ExprKind::Reduce;
  if (!reduces) place_vector(operands.size(), result);

  const ir::frame::Entry entry = compiled_.code.entry();
  if (entry == nullptr || compiled_.needs_context || !compiled_.guards.hold(frame.data())) return false;
  if (entry(frame.data()) != 0) return false;
  if (reduces) write_bytes(result, dsl::size_of(key_.type), frame[layout_.results]);
  return true;
}

}  // namespace lanewise::runtime
