// Runs `SELECT id FROM readings WHERE value > 50` over Arrow batches whose columns have nulls.
//
//   ./arrow_filter
//
// The batches come through Arrow's C data interface, which needs no library. One call is prepared for the longest, and
// then runs on each batch's own buffers. A null `value` fails the condition, and a null `id` stays null in the output.

#include <array>
#include <cstdint>
#include <cstdio>
#include <lanewise/lanewise.hpp>
#include <span>
#include <vector>

// As Arrow's specification asks each project to declare it.
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};
#endif

namespace {

constexpr std::int64_t kMostRows = 4096;

// A column may start at any bit of its validity bitmap.
constexpr const char* kFilter = R"(
kernel filter(limit: f64, value: f64[n], value_at: i64, value_valid: bit[value_at + n],
              id: i32[n], id_at: i64, id_valid: bit[id_at + n],
              kept: mut i32[room], kept_valid: mut bit[room]) -> i64 {
  var count = 0
  for i in 0..n {
    if value_valid[value_at + i] && value[i] > limit {
      kept[count] = id[i]
      kept_valid[count] = id_valid[id_at + i]
      count += 1
    }
  }
  return count
})";

using Bits = lanewise::BitView<const std::uint8_t>;

/// The rows of a primitive column that its batch covers.
template <class T>
struct Column {
  std::span<const T> values;
  std::int64_t first_bit;  // Below 8.
  Bits validity;
};

class Filter {
 public:
  /// Puts the ids in `kept`, and their validity in `kept_valid`, and gives their count. It allocates nothing.
  lanewise::PreparedResult<std::int64_t> run(const ArrowArray& batch, double limit) {
    const Column<double> value = column<double>(batch, 0);
    const Column<std::int32_t> id = column<std::int32_t>(batch, 1);
    return call_(limit, value.values, value.first_bit, value.validity, id.values, id.first_bit, id.validity, kept,
                 {kept_valid.data(), kMostRows});
  }

  lanewise::Error take_error() { return call_.take_error().value(); }

  std::vector<std::int32_t> kept = std::vector<std::int32_t>(kMostRows);
  std::vector<std::uint8_t> kept_valid = std::vector<std::uint8_t>(kMostRows / 8);

 private:
  using Signature = std::int64_t(double, std::span<const double>, std::int64_t, Bits, std::span<const std::int32_t>,
                                 std::int64_t, Bits, std::span<std::int32_t>, lanewise::BitView<std::uint8_t>);

  /// The example gives only the largest shapes.
  static lanewise::TypedPrepared<Signature> prepare() {
    const Bits bits{nullptr, 7 + kMostRows};
    return lanewise::compile(kFilter).kernel("filter").typed<Signature>().prepare(
        0, {nullptr, {kMostRows}}, 7, bits, {nullptr, {kMostRows}}, 7, bits, {nullptr, {kMostRows}},
        {nullptr, kMostRows});
  }

  template <class T>
  Column<T> column(const ArrowArray& batch, int index) const {
    const ArrowArray& array = *batch.children[index];
    const std::int64_t offset = batch.offset + array.offset;
    const std::span<const T> values(static_cast<const T*>(array.buffers[1]) + offset, batch.length);
    // A column without nulls may have no bitmap.
    if (array.buffers[0] == nullptr) return {values, 0, {all_valid_.data(), batch.length}};
    const auto* bytes = static_cast<const std::uint8_t*>(array.buffers[0]) + offset / 8;
    return {values, offset % 8, {bytes, offset % 8 + batch.length}};
  }

  std::vector<std::uint8_t> all_valid_ = std::vector<std::uint8_t>(kMostRows / 8, 0xFF);
  lanewise::TypedPrepared<Signature> call_ = prepare();
};

/// Stands in for a producer of batches. Every 7th value and every 5th id is null.
class Readings {
 public:
  static constexpr std::int64_t kRows = 10'000;

  Readings() {
    for (std::int32_t row = 0; row < kRows; ++row) {
      values_[row] = row * 37 % 100;
      ids_[row] = row;
      if (row % 7 != 0) value_bits_[row / 8] |= 1 << row % 8;
      if (row % 5 != 0) id_bits_[row / 8] |= 1 << row % 8;
    }
  }
  Readings(const Readings&) = delete;

  /// A struct array of `value: float64` and `id: int32`.
  ArrowArray slice(std::int64_t offset, std::int64_t length) {
    return {length, 0, offset, 1, 2, no_bitmap_, children_, nullptr, release};
  }

 private:
  static void release(ArrowArray* array) { array->release = nullptr; }

  std::vector<double> values_ = std::vector<double>(kRows);
  std::vector<std::int32_t> ids_ = std::vector<std::int32_t>(kRows);
  std::array<std::uint8_t, kRows / 8> value_bits_{};
  std::array<std::uint8_t, kRows / 8> id_bits_{};
  const void* no_bitmap_[1] = {nullptr};
  const void* value_buffers_[2] = {value_bits_.data(), values_.data()};
  const void* id_buffers_[2] = {id_bits_.data(), ids_.data()};
  ArrowArray value_{kRows, -1, 0, 2, 0, value_buffers_, nullptr, nullptr, release};
  ArrowArray id_{kRows, -1, 0, 2, 0, id_buffers_, nullptr, nullptr, release};
  ArrowArray* children_[2] = {&value_, &id_};
};

void filter_all() {
  Readings readings;
  Filter filter;
  std::int64_t rows = 0;
  std::int64_t nulls = 0;
  std::int64_t sum_of_ids = 0;
  std::int64_t offset = 0;
  for (const std::int64_t length : {4096, 1001, 0, 3, 4000, 900}) {
    ArrowArray batch = readings.slice(offset, length);
    offset += length;
    const auto count = filter.run(batch, 50);
    batch.release(&batch);
    if (!count) throw filter.take_error();
    rows += count.value;
    for (std::int64_t row = 0; row < count.value; ++row) {
      const bool is_valid = (filter.kept_valid[row / 8] >> row % 8 & 1) != 0;
      nulls += is_valid ? 0 : 1;
      sum_of_ids += is_valid ? filter.kept[row] : 0;
    }
  }
  std::printf("%ld rows pass; %ld ids are null, and the others add up to %ld\n", rows, nulls, sum_of_ids);
}

}  // namespace

int main() {
  try {
    filter_all();
    return 0;
  } catch (const lanewise::Error& error) {
    std::fputs(error.report().c_str(), stderr);
    return 1;
  }
}
