#pragma once

#include <optional>

#include "jit/x86/select/arithmetic.h"

namespace lanewise::jit {

/// These touch exactly the bytes of `type`.
Value load(Builder& builder, Type type, const Address& address);
void store(Builder& builder, Type type, const Address& address, Value value);
void store_streaming(Builder& builder, Type type, const Address& address, Value value);
Value load_masked(Builder& builder, Type type, const Address& address, Mask mask);
void store_masked(Builder& builder, Type type, const Address& address, Value value, Mask mask);

/// The lanes at `origin` + index * lane bytes.
struct Scattered {
  Address origin;  // Without an index.
  Type index_type;
  Value indices;
  std::optional<Mask> mask;
};

Value gather(Builder& builder, Type type, const Scattered& lanes);
void scatter(Builder& builder, Type type, const Scattered& lanes, Value values);

}  // namespace lanewise::jit
