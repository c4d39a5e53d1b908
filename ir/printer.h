#pragma once

#include <string>

#include "ir/function.h"

namespace lanewise::ir {

/// The text that `parse` reads.
std::string print(const Function& function);
/// One block: its label, instructions and terminator, each on a line that starts with `indent`.
std::string print_block(const Function& function, BlockId block, std::string_view indent);
/// One instruction, without a newline.
std::string print_inst(const Function& function, ValueId value);

/// `f32` or `f32x16`.
std::string name_of(Type type);
/// `b3`.
std::string name_of(BlockId block);
/// `%7`, or a constant's value.
std::string name_of(const Function& function, ValueId value);

}  // namespace lanewise::ir
