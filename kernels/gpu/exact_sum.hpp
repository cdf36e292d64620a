// A sum of floats that any number of blocks add to at once, with the same bits in any order.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "core/base/atomics.hpp"

namespace bumpfit {

/// Each word is a fixed-point sum of the floats from 16 binades, which it holds without rounding.
/// A float fills at most 39 bits of its word, so 2^24 of them fit. Floats under 2^-64 are rounded
/// to multiples of 2^-87; one of 2^48 or more, or a NaN, makes the total NaN.
class alignas(16) ExactSum {
 public:
  BUMPFIT_INLINE void add_atomically(float value) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    const int exponent = static_cast<int>(bits >> kFraction & 0xFFU) - kBias;
    const int word = max_of(exponent - kLowest, 0) / kBinades;
    if (word >= kWords) return void(bumpfit::add_atomically(&words_[kWords], std::int64_t{1}));
    bits = static_cast<std::uint32_t>(kBias + kFraction - kLowest - word * kBinades) << kFraction;
    float per_unit = 0;
    std::memcpy(&per_unit, &bits, sizeof bits);
    bumpfit::add_atomically(&words_[word], static_cast<std::int64_t>(value * per_unit));
  }

  [[nodiscard]] BUMPFIT_INLINE double total() const {
    double sum = 0;
    double unit = 0x1p-87;
    for (int word = 0; word < kWords; ++word, unit *= 1U << kBinades) {
      sum += unit * static_cast<double>(words_[word]);
    }
    return words_[kWords] == 0 ? sum : NAN;
  }

 private:
  static constexpr int kFraction = 23;  // A float has this many bits of fraction.
  static constexpr int kBias = 127;
  static constexpr int kLowest = -64;
  static constexpr int kBinades = 16;
  static constexpr int kWords = 7;

  std::array<std::int64_t, kWords + 1> words_{};  ///< The last counts the floats out of range.
};

}  // namespace bumpfit
