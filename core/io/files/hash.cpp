#include "core/io/files/hash.hpp"

#include <xxhash.h>
#include <zlib.h>

#include <fstream>
#include <vector>

namespace bumpfit {

Hash& Hash::add_bytes(std::span<const std::byte> bytes) {
  const auto* data = reinterpret_cast<const Bytef*>(bytes.data());
  if (bytes.empty()) return *this;
  value_ = is_zlib_ ? crc32_z(value_ >> 32U, data, bytes.size()) << 32U |
                          adler32_z(value_ & UINT32_MAX, data, bytes.size())
                    : XXH3_64bits_withSeed(data, bytes.size(), value_);
  return *this;
}

std::uint64_t hash_of_parts(const std::function<void(const TakeBytes&)>& produce) {
  XXH3_state_t state{};
  XXH3_64bits_reset_withSeed(&state, Hash().value());
  produce([&](std::string_view bytes) { XXH3_64bits_update(&state, bytes.data(), bytes.size()); });
  return XXH3_64bits_digest(&state);
}

Hash& Hash::add_file(const std::filesystem::path& file) {
  // Stored hashes depend on this size.
  constexpr std::size_t kBlockBytes = std::size_t{1} << 16;
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return *this;
  std::vector<char> block(kBlockBytes);
  std::ifstream stream(file, std::ios::binary);
  while (stream.read(block.data(), kBlockBytes) || stream.gcount() > 0)
    add(std::span(block).first(stream.gcount()));
  return *this;
}

}  // namespace bumpfit
