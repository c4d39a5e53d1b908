// Arrays of more than 2^32 elements and bytes. Pages that are only read share one page of zeros, so this needs little
// memory.

#include <sys/mman.h>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

constexpr std::int64_t kCount = (std::int64_t{1} << 32) + 1001;
constexpr std::int64_t kPast31Bits = (std::int64_t{1} << 31) + 5;
constexpr std::int64_t kPast32Bits = kCount - 3;

using Bytes = std::span<std::uint8_t>;

class Large : public OnTarget {
 protected:
  void SetUp() override {
    OnTarget::SetUp();
    void* pages = mmap(nullptr, kCount, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(pages, MAP_FAILED);
    madvise(pages, kCount, MADV_HUGEPAGE);
    bytes = {static_cast<std::uint8_t*>(pages), kCount};
    bytes[7] = 1;
    bytes[kPast31Bits] = 2;
    bytes[kPast32Bits] = 4;
  }
  void TearDown() override { munmap(bytes.data(), bytes.size()); }

  Bytes bytes;
};

TEST_P(Large, CountersPass32Bits) {
  const Kernel zeros = kernel("kernel k(x: u8[n]) -> i64 { return sum(x == 0) }");
  EXPECT_EQ(zeros.typed<std::int64_t(Bytes)>()(bytes), kCount - 3);
}

TEST_P(Large, ThreadsShareThem) {
  options.threads(2);
  const Kernel total = kernel("kernel k(x: u8[n]) -> u64 { return sum(x) }");
  EXPECT_EQ(total.typed<std::uint64_t(Bytes)>()(bytes), 7U);
}

TEST_P(Large, PositionsPass32Bits) {
  const Kernel find = kernel("kernel k(x: u8[n]) -> i64 { for i in 0..n { if x[i] == 4 { return i } }; return -1 }");
  EXPECT_EQ(find.typed<std::int64_t(Bytes)>()(bytes), kPast32Bits);
  const Kernel largest = kernel("kernel k(x: u8[n]) -> i64 { return argmax(x) }");
  EXPECT_EQ(largest.typed<std::int64_t(Bytes)>()(bytes), kPast32Bits);
}

TEST_P(Large, GathersAndScattersReachEveryElement) {
  const std::span<std::int32_t> words(reinterpret_cast<std::int32_t*>(bytes.data()), kCount / 4);
  words.back() = 9;
  const std::vector<std::int32_t> last_word(40, static_cast<std::int32_t>(words.size() - 1));
  const Kernel by_i32 = kernel("kernel k(x: i32[n], at: i32[m]) -> i64 { return sum(x[at]) }");
  EXPECT_EQ((by_i32.typed<std::int64_t(std::span<std::int32_t>, std::span<const std::int32_t>)>()(words, last_word)),
            360);

  const std::vector<std::uint32_t> unsigned_at(40, kPast31Bits);
  const Kernel by_u32 = kernel("kernel k(x: u8[n], at: u32[m]) -> u64 { return sum(x[at]) }");
  EXPECT_EQ((by_u32.typed<std::uint64_t(Bytes, std::span<const std::uint32_t>)>()(bytes, unsigned_at)), 80U);

  const Kernel count = kernel("kernel k(x: mut u8[n], at: i64[m]) { for i in 0..m { x[at[i]] += 1 } }");
  count.typed<void(Bytes, In)>()(bytes, Integers(40, kCount - 1));
  EXPECT_EQ(bytes.back(), 40);
}

TEST_P(Large, StridesPass32Bits) {
  const Kernel total = kernel("kernel k(x: u8[n]) -> u64 { return sum(x) }");
  constexpr std::int64_t kStep = (kPast32Bits - 1000) / 64;
  const View<std::uint8_t> backwards(&bytes[kPast32Bits], {65}, {-kStep});
  EXPECT_EQ(total.typed<std::uint64_t(View<std::uint8_t>)>()(backwards), 4U);
}

// Other targets would take minutes.
INSTANTIATE_TEST_SUITE_P(Targets, Large, ::testing::Values("avx2", "avx512"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace lanewise::testing
