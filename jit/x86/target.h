#pragma once

#include "jit/x86/cpu.h"
#include "jit/x86/timings.h"
#include "vplan/target.h"

namespace lanewise::jit {

/// `Scalar` is x86-64-v3 without vectorization.
enum class Isa : std::uint8_t { Avx512, Avx2, Scalar };
inline constexpr std::string_view kIsaNames[] = {"avx512", "avx2", "scalar"};

bool runs(const Cpu& cpu, Isa isa);

/// An instruction set, with the optional features and the costs of one CPU. It is cheap to make.
/// The CPU need not run the instruction set, so long as the code is only printed.
class Target final : public vplan::Target {
 public:
  explicit Target(Isa isa, const Cpu& cpu = host_cpu());

  bool supports(const vplan::Operation& operation) const override;
  vplan::Cost cost(const vplan::Operation& operation) const override;

  // The rest is only for jit/x86/.
  Isa isa() const { return isa_; }
  const Timings& timings() const { return *timings_; }
  bool is_avx512() const { return isa_ == Isa::Avx512; }
  /// Whether the CPU has `feature` and it belongs with the instruction set.
  bool has(Feature feature) const { return cpu_.has(feature) && is_avx512() != (feature == Feature::AvxVnni); }

 private:
  Isa isa_;
  Cpu cpu_;
  const Timings* timings_;
};

}  // namespace lanewise::jit
