#pragma once

#include <pthread.h>

#include "runtime/support.h"

namespace lanewise::testing {

/// `count` copies of the text, with each `#` replaced by the copy's number.
inline std::string numbered(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) {
    for (const char letter : text) all += letter == '#' ? std::to_string(i) : std::string(1, letter);
  }
  return all;
}

/// Runs `action` on a thread with the least stack that docs/safety.md asks for.
inline void on_small_stack(std::function<void()> action) {
#if defined(__has_feature) && defined(__clang__)
  constexpr std::size_t kStackBytes = (__has_feature(address_sanitizer) ? 16384 : 512) << 10;
#else
  constexpr std::size_t kStackBytes = 512 << 10;
#endif
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const auto run = [](void* function) -> void* {
    EXPECT_NO_THROW((*static_cast<std::function<void()>*>(function))());
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &action), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace lanewise::testing
