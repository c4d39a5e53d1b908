#include "vplan/execute/verify_support.h"

#include <string>

#include "ir/verifier.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

Operation operation_at(const ir::Function& code, const ir::Inst& inst) {
  switch (inst.op) {
    case Op::Load:
    case Op::Gather: return {.op = inst.op, .type = inst.type, .masked = inst.arg_count > 2};
    case Op::Store:
    case Op::Scatter: return {.op = inst.op, .type = code[inst.args[2]].type, .masked = inst.arg_count > 3};
    default: return {inst.op, inst.type};
  }
}

}  // namespace

void verify_support(const ir::Function& code, const Target& target) {
  for (ir::BlockId block : code.order) {
    for (ir::ValueId value : code.insts_of(block)) {
      const Operation operation = operation_at(code, code[value]);
      if (target.supports(operation)) continue;
      throw ir::VerifyError("the target lacks the " + std::string(operation.masked ? "masked " : "") +
                            std::string(ir::info(operation.op).text) + " at %" + std::to_string(ir::index_of(value)));
    }
  }
}

}  // namespace lanewise::vplan
