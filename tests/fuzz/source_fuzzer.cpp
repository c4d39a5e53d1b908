// Any bytes are either refused as a program, with a reason, or compile with every verifier content.
#include <cstdio>
#include <cstdlib>
#include <lanewise/lanewise.hpp>

namespace {

constexpr std::size_t kTypeCount = LW_BIT + 1;

template <class Step>
void must_work_or_blame_the_program(const Step& step) {
  try {
    step();
  } catch (const lanewise::Error& error) {
    if (error.kind() == LW_ERROR_PROGRAM && *error.what() != '\0') return;
    std::fputs(error.report().c_str(), stderr);
    std::abort();
  }
}

void compile(const lanewise::Kernel& kernel, std::span<const std::int32_t> types) {
  must_work_or_blame_the_program([&] {
    const lanewise::Kernel instance = kernel.instantiate(types);
    instance.emit("asm");
    instance.explain();
  });
}

/// A generic kernel gets `f32`, which most bodies take, and then the types that the digits of `choice` name.
void compile_instances(const lanewise::Kernel& kernel, std::size_t choice) {
  std::vector<std::int32_t> types(kernel.type_variables().size(), LW_F32);
  compile(kernel, types);
  if (types.empty()) return;
  for (std::int32_t& type : types) {
    type = static_cast<std::int32_t>(choice % kTypeCount);
    choice /= kTypeCount;
  }
  compile(kernel, types);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view source(reinterpret_cast<const char*>(data), size);
  lanewise::Options options;
  options.target(size % 2 == 0 ? "avx2" : "avx512").set("verify", "true");
  must_work_or_blame_the_program([&] {
    for (const lanewise::Kernel& kernel : lanewise::check(source, options).kernels()) {
      compile_instances(kernel, std::hash<std::string_view>()(source));
    }
  });
  return 0;
}
