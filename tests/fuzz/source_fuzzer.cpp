// Any bytes are either refused as a program, with a reason, or compile with every verifier content.
#include <cstdio>
#include <cstdlib>
#include <lanewise/lanewise.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view source(reinterpret_cast<const char*>(data), size);
  lanewise::Options options;
  options.target(size % 2 == 0 ? "avx2" : "avx512").set("verify", "true");
  try {
    for (const lanewise::Kernel& kernel : lanewise::check(source, options).kernels()) {
      kernel.emit("asm");
      kernel.explain();
    }
  } catch (const lanewise::Error& error) {
    if (error.kind() == LW_ERROR_PROGRAM && *error.what() != '\0') return 0;
    std::fputs(error.report().c_str(), stderr);
    std::abort();
  }
  return 0;
}
