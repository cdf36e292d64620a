// The hash by which stored files are told apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string_view>

namespace bumpfit {

/// Adds bytes to a running hash.
class Hash {
 public:
  /// It is XXH3, but checkpoints of version 1 have zlib's CRC-32 beside its Adler-32.
  explicit Hash(bool is_zlib = false) : is_zlib_(is_zlib) {}

  template <class Items>
  Hash& add(const Items& items) {
    return add_bytes(std::as_bytes(std::span(items)));
  }
  /// Adds nothing unless it is a regular file.
  Hash& add_file(const std::filesystem::path& file);
  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  Hash& add_bytes(std::span<const std::byte> bytes);

  bool is_zlib_;
  std::uint64_t value_ = 1;
};

using TakeBytes = std::function<void(std::string_view)>;

/// Returns the value that one Hash().add() gives for all the bytes that `produce` hands over.
std::uint64_t hash_of_parts(const std::function<void(const TakeBytes&)>& produce);

}  // namespace bumpfit
