#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "core/raster/formats.hpp"
#include "core/support/text.hpp"

namespace bumpfit {
namespace {

struct ElementType {
  char kind;  ///< b, i, u or f
  std::size_t size;
  bool big_endian;
};

std::uint64_t unsigned_at(std::string_view bytes, bool big_endian) {
  std::uint64_t bits = 0;
  for (std::size_t k = 0; k < bytes.size(); ++k) {
    bits = bits << 8U | static_cast<unsigned char>(bytes[big_endian ? k : bytes.size() - 1 - k]);
  }
  return bits;
}

double half_to_double(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10U & 31U);
  const auto fraction = static_cast<double>(bits & 1023U);
  const double size = exponent == 31  ? (fraction == 0 ? kInfinity : NAN)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15U != 0 ? -size : size;
}

double decode(std::string_view bytes, const ElementType& type) {
  const std::uint64_t bits = unsigned_at(bytes, type.big_endian);
  if (type.kind == 'i') {
    const std::size_t unused = 64 - 8 * type.size;
    return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  }
  if (type.kind != 'f') return static_cast<double>(bits);
  if (type.size == 2) return half_to_double(bits);
  if (type.size == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

/// The header is a Python dict. Returns the text of one value, without its quotes or brackets.
std::string_view header_value(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) return {};
  const std::string_view rest = trimmed(header.substr(colon + 1));
  if (rest.starts_with('(')) return rest.substr(1, rest.find(')') - 1);
  if (rest.starts_with('\'') || rest.starts_with('"')) {
    return rest.substr(1, rest.find(rest[0], 1) - 1);
  }
  return trimmed(rest.substr(0, rest.find_first_of(",}")));
}

ElementType element_type(std::string_view name, const std::filesystem::path& file) {
  const bool known = name.size() == 3 && std::string_view("<>|=").find(name[0]) < 4 &&
                     std::string_view("biuf").find(name[1]) < 4 &&
                     std::string_view(name[1] == 'f' ? "248" : "1248").find(name[2]) < 4;
  if (!known) {
    throw InputError(file, fmt::format("holds elements of type {}; save it with astype(float)",
                                       in_quotes(name)));
  }
  return {name[1], static_cast<std::size_t>(name[2] - '0'), name[0] == '>'};
}

std::array<std::size_t, 2> matrix_shape(std::string_view text, const std::filesystem::path& file) {
  std::string spaced(text);
  std::ranges::replace_if(
      spaced, [](char c) { return c == ',' || c == 'L'; }, ' ');
  std::vector<std::string_view> sizes;
  split_words(spaced, sizes);
  if (sizes.size() > 2) std::erase(sizes, "1");
  const long long rows = sizes.size() == 2 ? parse_integer(sizes[0]).value_or(0) : 0;
  const long long columns = sizes.size() == 2 ? parse_integer(sizes[1]).value_or(0) : 0;
  if (rows <= 0 || columns <= 0 || rows > static_cast<long long>(kMostSamples) / columns) {
    throw InputError(file, fmt::format("has the shape {}; a height map has rows and columns, and "
                                       "at most {} values",
                                       in_quotes(text), kMostSamples));
  }
  return {static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)};
}

}  // namespace

Raster parse_npy(std::string_view bytes, const std::filesystem::path& file) {
  const auto take = [&](std::size_t count) {
    if (count > bytes.size()) throw InputError(file, "is cut off; save it again");
    const std::string_view part = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return part;
  };
  const char version = take(8)[6];
  const std::string_view header = take(unsigned_at(take(version == 1 ? 2 : 4), false));
  const ElementType type = element_type(header_value(header, "descr"), file);
  const auto [rows, columns] = matrix_shape(header_value(header, "shape"), file);
  const std::string_view order = header_value(header, "fortran_order");
  if (order != "True" && order != "False") throw InputError(file, "has a damaged header");
  const bool by_columns = order == "True";
  const std::string_view data = take(rows * columns * type.size);

  Raster raster{columns, rows, std::vector<double>(rows * columns),
                type.kind == 'f' && type.size == 4};
  for (std::size_t i = 0; i < raster.values.size(); ++i) {
    const std::size_t place = by_columns ? i % rows * columns + i / rows : i;
    raster.values[place] = decode(data.substr(i * type.size, type.size), type);
  }
  return raster;
}

}  // namespace bumpfit
