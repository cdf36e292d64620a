#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <string_view>

namespace bumpfit {

static_assert(std::endian::native == std::endian::little);

/// Describes how a binary file stores a number.
struct NumberType {
  char kind = 'u';       ///< NumPy's letters b, i, u and f mean bool, signed, unsigned and float.
  std::size_t size = 1;  ///< The size is in bytes.
  bool big_endian = false;

  [[nodiscard]] bool is_known() const {
    return (kind == 'b' || kind == 'i' || kind == 'u' || (kind == 'f' && size > 1)) &&
           std::has_single_bit(size) && size <= 8;
  }

  [[nodiscard]] double decode(const char* bytes) const {
    std::uint64_t bits = 0;
    for (std::size_t k = 0; k < size; ++k)
      bits = bits << 8U | static_cast<unsigned char>(bytes[big_endian ? k : size - 1 - k]);
    if (kind == 'i') {
      const std::size_t unused = (64 - 8 * size) % 64;
      return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
    }
    if (kind != 'f') return static_cast<double>(bits);
    if (size == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    return size == 2 ? from_half(bits) : std::bit_cast<double>(bits);
  }

 private:
  /// IEEE 754's 16-bit float has a sign, 5 bits of exponent and 10 of fraction.
  static double from_half(std::uint64_t bits) {
    const auto exponent = static_cast<int>(bits >> 10U & 31U);
    const auto fraction = static_cast<double>(bits & 1023U);
    const double size = exponent == 31  ? (fraction == 0 ? HUGE_VAL : NAN)
                        : exponent == 0 ? std::ldexp(fraction, -24)
                                        : std::ldexp(1024 + fraction, exponent - 25);
    return bits >> 15U != 0 ? -size : size;
  }
};

/// The bytes are little-endian, and last only as long as `value` does.
template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace bumpfit
