#pragma once

namespace lanewise::runtime {

/// The memory for tiles that one thread of a call holds. The thread keeps it for its next call, so a small product does
/// not pay for fresh pages. A call that a signal handler makes in the middle of another gets its own.
class Workspace {
 public:
  Workspace() = default;
  /// Gives this memory, which may be null, and never any other.
  explicit Workspace(void* lent) : memory_(lent), is_lent_(true) {}
  ~Workspace() {
    if (memory_ != nullptr && !is_lent_) keep();
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// As `opt::nests::Workspace::Helper` promises.
  void* memory();

 private:
  void keep();

  void* memory_ = nullptr;
  bool is_lent_ = false;
};

}  // namespace lanewise::runtime
