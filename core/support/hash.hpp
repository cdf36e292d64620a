// A checksum whose value is the same in every build.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <span>

namespace bumpfit {

/// CRC-32 and Adler-32 side by side. They catch accidents, not forgeries.
class Hash {
 public:
  template <class Items>
  Hash& add(const Items& items) {
    const auto bytes = std::as_bytes(std::span(items));
    if (bytes.empty()) return *this;
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    adler_ = adler32_z(adler_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    return *this;
  }

  [[nodiscard]] std::uint64_t value() const { return crc_ << 32U | adler_; }

 private:
  std::uint64_t crc_ = 0;
  std::uint64_t adler_ = 1;
};

}  // namespace bumpfit
