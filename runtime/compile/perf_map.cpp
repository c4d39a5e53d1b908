#include "runtime/compile/perf_map.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

#include "runtime/error.h"

namespace lanewise::runtime {

void name_for_perf(std::span<const std::uint8_t> code, std::string_view name) {
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
  const bool written = file >= 0 && dprintf(file, "%zx %zx %.*s\n", reinterpret_cast<std::size_t>(code.data()),
                                            code.size(), static_cast<int>(name.size()), name.data()) > 0;
  const int cause = errno;
  if (file >= 0) close(file);
  if (!written) throw Error(LW_ERROR_USAGE, "cannot write " + path + ": " + std::generic_category().message(cause));
}

}  // namespace lanewise::runtime
