#pragma once

namespace lanewise::runtime {

/// The memory for tiles that one thread of a call holds. The thread keeps it for its next call, so a small product does
/// not pay for fresh pages. A call that a signal handler makes in the middle of another gets its own.
class Workspace {
 public:
  Workspace() = default;
  ~Workspace() {
    if (memory_ != nullptr) keep();
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// As `opt::nests::Workspace::Helper` promises.
  void* memory();

 private:
  void keep();

  void* memory_ = nullptr;
};

}  // namespace lanewise::runtime
