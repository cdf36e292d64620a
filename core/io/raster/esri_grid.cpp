#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/text_cells.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

constexpr auto kKeys =
    std::to_array<std::string_view>({"ncols", "nrows", "xllcorner", "yllcorner", "xllcenter",
                                     "yllcenter", "cellsize", "dx", "dy", "nodata_value"});

bool is_key(std::string_view word) { return std::ranges::count(kKeys, lowered(word)) > 0; }

/// The format has no thousands separators, so a comma is a decimal mark unless the config objects.
double number_of(std::string_view word, const Line& line, const std::filesystem::path& file,
                 std::optional<char> mark) {
  if (is_missing(word)) return NAN;
  if (const auto value =
          cell_number(word, mark.value_or(word.find(',') == std::string_view::npos ? '.' : ',')))
    return *value;
  throw InputError(file, line.number, fmt::format("{} is not a finite number", in_quotes(word)));
}

}  // namespace

bool is_esri_grid(std::string_view text) {
  const std::vector<Line> lines = content_lines(text.substr(0, kHeadBytes));
  const Cells words = lines.empty() ? Cells{} : split_cells(lines[0].text, ' ');
  return words.size() == 2 && (lowered(words[0]) == "ncols" || lowered(words[0]) == "nrows");
}

Raster parse_esri_grid(std::string_view text, const std::filesystem::path& file,
                       std::optional<char> decimal_mark) {
  std::map<std::string, double> header;
  Raster raster;
  for (const Line& line : content_lines(text)) {
    const Cells words = split_cells(line.text, ' ');
    if (raster.values.empty() && words.size() == 2 && is_key(words[0])) {
      if (!header.emplace(lowered(words[0]), number_of(words[1], line, file, decimal_mark)).second)
        throw InputError(file, line.number, fmt::format("{} is given twice", in_quotes(words[0])));
    } else {
      for (const std::string_view word : words)
        raster.values.push_back(number_of(word, line, file, decimal_mark));
    }
  }
  const auto value = [&](const std::string& key, const std::string& other) {
    const auto found = header.contains(key) ? header.find(key) : header.find(other);
    if (found == header.end() || std::isnan(found->second))
      throw InputError(file, fmt::format("the header of this ESRI grid lacks {}", key));
    return found->second;
  };
  const Point count{value("ncols", ""), value("nrows", "")};
  if (count.x < 1 || count.y < 1 || count.x != std::floor(count.x) ||
      count.y != std::floor(count.y) ||
      count.x * count.y != static_cast<double>(raster.values.size())) {
    throw InputError(file, fmt::format("claims {} x {} samples, but holds {}; it may be cut off",
                                       count.x, count.y, raster.values.size()));
  }
  raster.columns = static_cast<std::size_t>(count.x);
  raster.rows = static_cast<std::size_t>(count.y);
  const Point spacing{value("cellsize", "dx"), value("cellsize", "dy")};
  if (spacing.x <= 0 || spacing.y <= 0) throw InputError(file, "its cell size must be above 0");
  raster.placement = {
      {value("xllcorner", "xllcenter") + (header.contains("xllcorner") ? spacing.x / 2 : 0),
       value("yllcorner", "yllcenter") + (header.contains("yllcorner") ? spacing.y / 2 : 0)},
      spacing};
  if (header.contains("nodata_value")) raster.mark_missing(header["nodata_value"]);
  return raster;
}

}  // namespace bumpfit
