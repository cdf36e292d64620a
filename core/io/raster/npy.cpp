// NumPy's formats: NPY holds one array, and NPZ is a zip archive of them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/memory.hpp"
#include "core/base/text.hpp"
#include "core/io/files/binary.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/zip_archive.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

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

/// Removes all before the data from `bytes`, and returns the header, or nothing if it is cut off.
/// It follows 6 bytes of signature, 2 of version, and its length in 2 bytes or, from version 2, 4.
std::string_view take_header(std::string_view& bytes) {
  if (bytes.size() < 12) return {};
  const NumberType length_type{'u', bytes[6] == 1 ? 2U : 4U};
  const auto length = static_cast<std::size_t>(length_type.decode(&bytes[8]));
  bytes.remove_prefix(8 + length_type.size);
  if (length > bytes.size()) return {};
  const std::string_view header = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return header;
}

NumberType element_type(std::string_view name, const std::filesystem::path& file) {
  if (name.size() == 3 && std::string_view("<>|=").find(name[0]) < 4) {
    const NumberType type{name[1], static_cast<std::size_t>(name[2] - '0'), name[0] == '>'};
    if (type.is_known()) return type;
  }
  throw InputError(
      file, fmt::format("holds elements of type {}; save it with astype(float)", in_quotes(name)));
}

std::vector<std::size_t> shape_of(std::string_view header) {
  std::string spaced(header_value(header, "shape"));
  std::ranges::replace_if(
      spaced, [](char c) { return c == ',' || c == 'L'; }, ' ');
  std::vector<std::string_view> sizes;
  split_words(spaced, sizes);
  return mapped(sizes, [](std::string_view size) {
    return static_cast<std::size_t>(std::max(parse_integer(size).value_or(0), 0LL));
  });
}

/// Tells whether these first bytes of an NPY declare a matrix.
bool is_npy_matrix(std::string_view bytes) {
  return bytes.starts_with("\x93NUMPY") && squeezed(shape_of(take_header(bytes))).size() == 2;
}

}  // namespace

NumberArray parse_npy(std::string_view bytes, const std::filesystem::path& file) {
  constexpr const char* kCutOff = "is cut off; save it again";
  const std::string_view header = take_header(bytes);
  if (header.empty()) throw InputError(file, kCutOff);
  NumberArray array{shape_of(header), element_type(header_value(header, "descr"), file), {}};
  const std::vector<std::size_t> sizes = squeezed(array.shape);
  // No raster or picture has another number of sizes, and those who ask for one say so.
  if (sizes.size() != 2 && sizes.size() != 3) return array;
  const std::size_t rows = sizes[0];
  const std::size_t columns = sizes[1];
  const std::size_t channels = sizes.size() == 3 ? sizes[2] : 1;
  check_raster_size(columns, rows, file);
  const std::string_view order = header_value(header, "fortran_order");
  if (order != "True" && order != "False") throw InputError(file, "has a damaged header");
  const bool by_columns = order == "True";
  if (channels > bytes.size() / (rows * columns * array.type.size)) throw InputError(file, kCutOff);
  require_memory(8 * static_cast<double>(rows * columns * channels), file.string());

  array.values.resize(rows * columns * channels);
  for (std::size_t i = 0; i < array.values.size(); ++i) {
    const std::size_t place =
        by_columns ? (i % rows * columns + i / rows % columns) * channels + i / (rows * columns)
                   : i;
    array.values[place] = array.type.decode(&bytes[i * array.type.size]);
  }
  return array;
}

std::string encode_npy(const Raster& raster) {
  constexpr std::size_t kHeaderBytes = 118;  // The data must start at a multiple of 64, here 128.
  std::string header =
      fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", raster.rows,
                  raster.columns);
  header.resize(kHeaderBytes - 1, ' ');
  std::string bytes = std::string("\x93NUMPY") + std::string{1, 0, kHeaderBytes, 0} + header + "\n";
  bytes.append(reinterpret_cast<const char*>(raster.values.data()),
               raster.values.size() * sizeof(double));
  return bytes;
}

Raster read_npz(const std::filesystem::path& file, const std::optional<std::string>& array) {
  // This allows for doubles, after the longest header of NPY's version 1.
  constexpr std::size_t kMostArrayBytes = sizeof(double) * kMostSamples + UINT16_MAX + 1;
  const ZipArchive archive(file);
  std::vector<std::string> matrices;
  for (const std::string& name : archive.names()) {
    if (name.ends_with(".npy") && is_npy_matrix(archive.read(name, UINTMAX_MAX, kHeadBytes)))
      matrices.push_back(name.substr(0, name.rfind('.')));
  }
  if (matrices.empty())
    throw InputError(
        file,
        "is an archive with no NumPy matrix in it; if it is a workbook, save the sheet as CSV");
  if (array ? std::ranges::count(matrices, *array) == 0 : matrices.size() > 1) {
    throw InputError(
        file, fmt::format(R"(holds the matrices {}; choose one with "array" beside "target")",
                          fmt::join(mapped(matrices, in_quotes), ", ")));
  }
  const std::string bytes = archive.read(array.value_or(matrices[0]) + ".npy", kMostArrayBytes);
  return raster_of(parse_npy(bytes, file), file);
}

}  // namespace bumpfit
