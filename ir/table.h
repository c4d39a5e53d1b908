#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace lanewise::ir {

enum class ValueId : std::uint32_t { none = ~0U };
enum class BlockId : std::uint32_t { entry = 0, none = ~0U };

inline constexpr ValueId kNoValue = ValueId::none;

template <class Id>
constexpr std::uint32_t index_of(Id id) {
  return static_cast<std::uint32_t>(id);
}

/// Rows addressed by a typed id. One table owns an entity; facts about it live in others with the same key.
template <class Id, class Row>
class Table {
 public:
  Table() = default;
  explicit Table(std::size_t size, const Row& row = Row{}) : rows_(size, row) {}

  Id add(Row row) {
    rows_.push_back(std::move(row));
    return static_cast<Id>(rows_.size() - 1);
  }
  decltype(auto) operator[](Id id) { return rows_[index_of(id)]; }
  decltype(auto) operator[](Id id) const { return rows_[index_of(id)]; }

  std::size_t size() const { return rows_.size(); }
  bool contains(Id id) const { return index_of(id) < rows_.size(); }
  void reserve(std::size_t size) { rows_.reserve(size); }
  void resize(std::size_t size, const Row& row = Row{}) { rows_.resize(size, row); }
  auto begin() { return rows_.begin(); }
  auto end() { return rows_.end(); }
  auto begin() const { return rows_.begin(); }
  auto end() const { return rows_.end(); }

  struct IdIterator {
    std::uint32_t index;
    Id operator*() const { return static_cast<Id>(index); }
    void operator++() { ++index; }
    bool operator==(const IdIterator&) const = default;
  };
  struct Ids {
    std::uint32_t count;
    IdIterator begin() const { return {0}; }
    IdIterator end() const { return {count}; }
  };
  /// The ids that exist now, in order.
  Ids ids() const { return {static_cast<std::uint32_t>(rows_.size())}; }

 private:
  std::vector<Row> rows_;
};

}  // namespace lanewise::ir
