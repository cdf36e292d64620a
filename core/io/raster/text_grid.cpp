// GDAL reads a word or a missing number in an ESRI, GRASS or Surfer grid as 0, and knows no byte
// order marks or comments. So it reads a copy in which every number has been checked.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/text_cells.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

constexpr auto kEsriKeys =
    std::to_array<std::string_view>({"ncols", "nrows", "xllcorner", "yllcorner", "xllcenter",
                                     "yllcenter", "cellsize", "dx", "dy", "nodata_value"});
constexpr auto kGrassKeys = std::to_array<std::string_view>(
    {"north:", "south:", "east:", "west:", "rows:", "cols:", "null:", "multiplier:"});
/// Not every driver reads NaN, so this stands for it in the copy.
constexpr double kGapInCopy = -1e30;

std::string first_word(std::string_view line) {
  const std::string_view text = trimmed(line);
  const std::size_t end = text.find_first_of(" \t:");
  return lowered(text.substr(0, end != std::string_view::npos && text[end] == ':' ? end + 1 : end));
}

/// These formats have no thousands separators, so a comma is a decimal mark unless the config
/// objects.
double grid_number(std::string_view word, std::optional<char> mark, const Line& line,
                   const std::filesystem::path& file) {
  if (is_missing(word) || word == "*") return kGapInCopy;
  const char guess = word.find(',') == std::string_view::npos ? '.' : ',';
  if (const auto value = cell_number(word, mark.value_or(guess))) return *value;
  throw InputError(file, line.number, fmt::format("{} is not a finite number", in_quotes(word)));
}

using GridHeader = std::map<std::string, double>;

double stated(const GridHeader& header, const std::string& key, const std::string& other,
              const std::filesystem::path& file) {
  const auto found = header.find(header.contains(key) ? key : other);
  if (found != header.end() && found->second != kGapInCopy) return found->second;
  throw InputError(file, fmt::format("its header lacks {}", in_quotes(key)));
}

/// Returns the columns and rows. GDAL would make up what a header leaves out, and ignore the place
/// of an ESRI grid that gives one corner and one center.
Point settle_header(GridHeader& header, const std::filesystem::path& file) {
  if (header.contains("north:")) {
    for (const char* key : {"north:", "south:", "east:", "west:"}) stated(header, key, "", file);
    return {stated(header, "cols:", "", file), stated(header, "rows:", "", file)};
  }
  for (const std::string axis : {"x", "y"}) {
    const double size = stated(header, "cellsize", "d" + axis, file);
    if (size <= 0) throw InputError(file, "its cell size must be above 0");
    header.emplace(axis + "llcorner",
                   stated(header, axis + "llcorner", axis + "llcenter", file) - size / 2);
  }
  return {stated(header, "ncols", "", file), stated(header, "nrows", "", file)};
}

}  // namespace

const GdalFormat* text_grid_format(std::string_view text) {
  const std::vector<Line> lines = content_lines(text.substr(0, kHeadBytes));
  if (lines.empty()) return nullptr;
  const std::string word = first_word(lines[0].text);
  if (word == "dsaa") return &gdal_format("GSAG");
  if (split_cells(lines[0].text, ' ').size() > 2) return nullptr;
  if (std::ranges::count(kEsriKeys, word) > 0 && !word.starts_with('d') && word != "cellsize")
    return &gdal_format("AAIGrid");
  return word == "north:" ? &gdal_format("GRASSASCIIGrid") : nullptr;
}

GdalImage parse_text_grid(std::string_view text, const GdalFormat& format,
                          const std::filesystem::path& file, std::optional<char> decimal_mark) {
  GridHeader header;
  std::vector<double> numbers;
  for (const Line& line : content_lines(text)) {
    const std::string key = numbers.empty() ? first_word(line.text) : "";
    if (key == "dsaa" || key == "type:") continue;
    if (std::ranges::count(kEsriKeys, key) + std::ranges::count(kGrassKeys, key) > 0) {
      const std::string_view word = trimmed(trimmed(line.text).substr(key.size()));
      if (header.emplace(key, grid_number(word, decimal_mark, line, file)).second) continue;
      throw InputError(file, line.number, fmt::format("{} is given twice", in_quotes(key)));
    }
    for (const std::string_view word : split_cells(line.text, ' '))
      numbers.push_back(grid_number(word, decimal_mark, line, file));
  }
  // A Surfer grid has no keys, but starts with its size and three ranges.
  const std::size_t above = format.name == "Surfer grid" ? 8 : 0;
  numbers.resize(std::max(numbers.size(), above));
  const auto [columns, rows] =
      above > 0 ? Point{numbers[0], numbers[1]} : settle_header(header, file);
  if (columns < 1 || rows < 1 || columns != std::floor(columns) || rows != std::floor(rows) ||
      columns * rows != static_cast<double>(numbers.size() - above)) {
    throw InputError(file, fmt::format("claims {} x {} samples, but holds {}; it may be cut off",
                                       columns, rows, numbers.size() - above));
  }
  const auto multiplier = header.extract("multiplier:");
  std::string copy = above > 0 ? "DSAA\n" : "";
  for (const auto& [key, value] : header) copy += fmt::format("{} {}\n", key, value);
  fmt::format_to(std::back_inserter(copy), "{}\n", fmt::join(std::exchange(numbers, {}), "\n"));
  GdalImage image = read_with_gdal(format, copy, file);
  std::ranges::replace(image.array.values, kGapInCopy, NAN);
  if (multiplier) image.metadata.scale = multiplier.mapped();
  return image;
}

}  // namespace bumpfit
