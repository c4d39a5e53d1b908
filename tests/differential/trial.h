#pragma once

#include <optional>
#include <string>
#include <vector>

#include "differential/data.h"
#include "differential/text.h"
#include "lanewise/lanewise.hpp"

namespace lanewise::differential {

/// A generic kernel's instance for the types that `settings` gives, as in `T=i16`, or else for `f32`. Any other kernel
/// is its own instance.
Kernel instance_of(const Kernel& kernel, const Settings& settings);

/// One set of arguments for a kernel, and what the interpreter made of them. Only one may be in use at a time.
///
/// Arrays touch a guard page at one end and canaries at the other. Under one seed in four, those that the interpreter
/// did not write are read-only as well. The floats of a `fast` kernel are small integers, on which every order of
/// evaluation is exact. Under one seed in three, compiled kernels run through a prepared call.
class Trial {
 public:
  /// `settings` holds a `seed`, which decides all that is not given: the `layout` (dense, strided, overlap or same),
  /// sizes, and values of integer parameters. With `specialize`, kernels are specialised to the sizes.
  /// With a `shift`, the arrays move by a multiple of it, and the floats of a `fast` kernel are no longer exact.
  /// `ranges` limits the data of the parameters that it names, as in `idx=0..n`.
  Trial(const Kernel& reference, Settings settings, const Settings& ranges);

  /// With the choices filled in.
  const Settings& settings() const { return settings_; }
  /// Why the interpreter's call failed, if it did.
  const std::optional<Error>& reference_error() const { return reference_error_; }
  /// Calls `kernel` on the same arguments, and says how that differs from the interpreter, or nothing.
  std::string compare(const Kernel& kernel);
  /// How the reference's call differs from that of a trial with the same values in other places, or nothing.
  std::string difference_from(const Trial& other) const;

 private:
  /// A parameter or a result.
  struct Argument {
    std::string name;
    std::int32_t type = 0;
    bool is_written = false;
    std::optional<Range> range;
    std::vector<std::int64_t> shape;
    std::vector<std::int64_t> strides;
    bool is_dense = true;
    std::size_t buffer = 0;
    std::int64_t offset = 0;  // Of its lowest byte in the buffer.
    std::int64_t origin = 0;  // Of the element whose indices are all 0, from its lowest byte.
    std::int64_t bytes = 0;
  };
  /// The memory of one argument or of several that overlap, with the canaries around it.
  struct Buffer {
    std::span<std::byte> memory;
    std::vector<std::byte> initial;
    std::vector<std::byte> expected;
  };

  Argument describe(const lw_parameter& parameter, const Settings& ranges) const;
  void lay_out(Argument& argument) const;
  void overlap_some();
  void coincide_some();
  Kernel specialize(const Kernel& kernel) const;
  void allocate(std::size_t buffer);
  void run_reference(const Kernel& reference);
  std::vector<lw_value> values() const;
  std::optional<Error> call(const Kernel& kernel) const;
  std::optional<Error> call_prepared(const Kernel& kernel) const;
  std::string difference(std::size_t buffer) const;

  Settings settings_;
  std::uint64_t seed_;
  bool is_fast_;
  std::size_t parameter_count_;
  std::vector<Argument> arguments_;
  std::vector<Buffer> buffers_;
  std::optional<Error> reference_error_;
};

}  // namespace lanewise::differential
