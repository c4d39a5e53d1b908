// Instructions of optional CPU features. The file tests cannot ask for these, since the host may lack them.

#include <gmock/gmock.h>

#include "jit/compile.h"
#include "vplan/support.h"

namespace lanewise::vplan {
namespace {

using jit::Feature;
using testing::HasSubstr;
using testing::Not;

/// The recipes, and then the assembly.
std::string listing(const char* source, const jit::Cpu& cpu) {
  const jit::Target target(jit::Isa::Avx512, cpu);
  const Options options{.verify = true, .force_lanes = 64};
  const PlannedKernel plan = plan_kernel(lowered(source), target, options);
  std::string text = print_plans(lowered(source), target, options);
  for (const jit::AssemblyLine& line : jit::assembly(plan.code, target, {.verify = true})) text += line.text + "\n";
  return text;
}

TEST(Features, AreUsedOnlyWhereTheCpuHasThem) {
  const char* dot_product = R"(
    kernel k(a: u8[n], b: i8[n]) -> i32 {
      var total: i32 = 0
      for i in 0..n { total += i32(a[i]) * i32(b[i]) }
      return total
    })";
  const std::tuple<Feature, const char*, const char*> cases[] = {
      {Feature::Vnni, "accumulate dot_bytes", dot_product},
      {Feature::Vnni, "vpdpbusd", dot_product},
      {Feature::Vbmi, "vpermb", "kernel k(table: u8[64], x: u8[n], y: out u8[n]) { y = table[x & 63] }"},
      {Feature::Vpopcntdq, "vpopcntq", "kernel k(x: mut u64[n]) { x = popcount(x) }"},
      {Feature::Bitalg, "vpopcntb", "kernel k(x: mut u8[n]) { x = popcount(x) }"},
      {Feature::Vbmi2, "vpcompressb", R"(
        kernel k(x: u8[n], y: mut u8[n]) {
          var count = 0
          for i in 0..n {
            if x[i] != ' ' { y[count] = x[i]; count += 1 }
          }
        })"},
  };
  for (const auto& [feature, text, source] : cases) {
    jit::Cpu cpu{.level = 4};
    EXPECT_THAT(listing(source, cpu), Not(HasSubstr(text)));
    cpu.enable(feature);
    EXPECT_THAT(listing(source, cpu), HasSubstr(text));
  }
}

}  // namespace
}  // namespace lanewise::vplan
