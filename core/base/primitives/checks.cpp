#include "core/base/primitives/checks.hpp"

#include <fmt/format.h>

#include <limits>
#include <stdexcept>

#include "core/base/transfer.hpp"

namespace bumpfit {

std::size_t checked_blocks(std::string_view what, std::size_t size, std::size_t block) {
  if (block == 0 || size % block != 0) {
    throw std::invalid_argument(
        fmt::format("{}: {} values do not divide into parts of {}", what, size, block));
  }
  return size / block;
}

std::size_t checked_product(std::string_view what, std::size_t size, std::size_t times) {
  if (size > 0 && times > std::numeric_limits<Index>::max() / size)
    throw std::invalid_argument(
        fmt::format("{}: {} times {} values are 2^32 or more", what, times, size));
  return size * times;
}

void check_size(std::string_view what, std::size_t size, std::size_t expected) {
  if (size != expected) {
    throw std::invalid_argument(
        fmt::format("{}: has {} values, but {} are needed", what, size, expected));
  }
}

std::vector<Index> checked_indices(std::string_view what, const Indices& index, std::size_t limit) {
  limit = min_of<std::size_t>(limit, std::numeric_limits<Index>::max());
  for (std::size_t i = 0; i < index.size(); ++i) {
    if (index[i] < 0 || static_cast<std::size_t>(index[i]) >= limit) {
      throw std::invalid_argument(
          fmt::format("{}: index[{}] is {}, outside [0, {})", what, i, index[i], limit));
    }
  }
  return converted<Index>(index);
}

std::vector<Index> checked_offsets(const Indices& offsets) {
  if (offsets.empty() || offsets.front() != 0) {
    throw std::invalid_argument("segment_sum: offsets[0] must be 0");
  }
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    if (offsets[i] < offsets[i - 1] || offsets[i] > std::numeric_limits<Index>::max()) {
      throw std::invalid_argument(fmt::format("segment_sum: offsets[{}] is {}, outside [{}, 2^32)",
                                              i, offsets[i], offsets[i - 1]));
    }
  }
  return converted<Index>(offsets);
}

}  // namespace bumpfit
