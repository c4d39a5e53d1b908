#pragma once

#include "jit/machine/function.h"

namespace lanewise::jit {

/// Copies that happen at once, as on an edge or before a call, put into an order in which none spoils another.
class ParallelCopy {
 public:
  /// A register, or `kAtHome` for the home of `value`.
  struct Place {
    Register reg;
    Value value;
  };

  explicit ParallelCopy(Function& function) : function_(function) {}

  void add(Place to, Place from);
  /// Appends the moves before instruction `position`. It may destroy `spare` registers that no copy names.
  void emit(std::uint32_t position, RegisterSet spare);

 private:
  struct Copy {
    Place to;
    Place from;
  };

  /// How many pending copies read it.
  int& readers_of(Place place);
  void redirect(Copy& copy, Place from);
  void emit_copy(const Copy& copy);
  void break_cycle();
  Value stack_temporary(Bank bank, int which);
  void move(Value value, Register to, Register from);

  Function& function_;
  std::vector<Copy> pending_;
  std::array<int, kRegisterCount> register_readers_{};
  ir::Table<Value, int> home_readers_;
  std::uint32_t position_ = 0;
  RegisterSet spare_ = 0;
  std::array<Value, 2 * kBankCount> temporaries_{Value::none, Value::none, Value::none,
                                                 Value::none, Value::none, Value::none};
};

}  // namespace lanewise::jit
