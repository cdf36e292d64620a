#pragma once

#include <bit>
#include <cstdint>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// This is 2^64 over the golden ratio, as in Knuth's multiplicative hashing.
inline constexpr std::uint64_t kHashFactor = 0x9E3779B97F4A7C15;

/// Returns, for each item, the first item with the same position(item), which is a Vec3.
template <class Position>
std::vector<Index> first_at_same_place(std::size_t count, const Position& position) {
  // The table is open, and at most two thirds full.
  std::vector<Index> table(std::bit_ceil(count + count / 2 + 2), kNoIndex);
  std::vector<Index> first(count);
  for (Index i = 0; i < count; ++i) {
    const Vec3 place = position(i);
    std::uint64_t hash = 0;
    // Adding 0 turns -0 into +0, which it equals.
    for (const double value : place)
      hash = (std::rotl(hash, 23) ^ std::rotl(std::bit_cast<std::uint64_t>(value + 0.0), 32)) *
             kHashFactor;
    std::size_t slot = hash >> (64 - std::countr_zero(table.size()));
    while (table[slot] != kNoIndex && position(table[slot]) != place)
      slot = (slot + 1) & (table.size() - 1);
    if (table[slot] == kNoIndex) table[slot] = i;
    first[i] = table[slot];
  }
  return first;
}

/// Turns what first_at_same_place() gives into the number of each item's place. Returns the first
/// item at each place.
inline std::vector<Index> number_places(std::vector<Index>& first) {
  std::vector<Index> items;
  for (Index i = 0; i < first.size(); ++i) {
    if (first[i] == i) items.push_back(i);
    first[i] = first[i] == i ? static_cast<Index>(items.size() - 1) : first[first[i]];
  }
  return items;
}

}  // namespace bumpfit
