// GDAL reads a word or a missing number in an ESRI, GRASS or Surfer grid as 0, and knows no byte
// order marks or comments. So it is given a clean copy, in which every number has been checked.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/text_cells.hpp"
#include "core/io/raster/formats.hpp"
#include "core/io/raster/gdal_formats.hpp"

namespace bumpfit {
namespace {

constexpr auto kEsriKeys =
    std::to_array<std::string_view>({"ncols", "nrows", "xllcorner", "yllcorner", "xllcenter",
                                     "yllcenter", "cellsize", "dx", "dy", "nodata_value"});
constexpr auto kGrassKeys = std::to_array<std::string_view>(
    {"north:", "south:", "east:", "west:", "rows:", "cols:", "null:", "type:", "multiplier:"});
/// Not every driver reads NaN, so this stands for it in the copy.
constexpr double kGapInCopy = -1e30;

std::string first_word(std::string_view line) {
  const std::string_view text = trimmed(line);
  const std::size_t end = text.find_first_of(" \t:");
  return lowered(text.substr(0, end != std::string_view::npos && text[end] == ':' ? end + 1 : end));
}

class TextGrid {
 public:
  TextGrid(const std::filesystem::path& file, std::optional<char> mark)
      : file_(file), mark_(mark) {}

  GdalImage read(std::string_view text, const GdalFormat& format) {
    const std::string_view driver = format.driver;
    for (const Line& line : content_lines(text)) {
      const std::string key = first_word(line.text);
      if (count_ == 0 && driver == "GSAG" && key == "dsaa") continue;
      const auto keys = driver == "AAIGrid" ? std::span<const std::string_view>(kEsriKeys)
                                            : std::span<const std::string_view>(kGrassKeys);
      if (count_ == 0 && std::ranges::count(keys, key) > 0) {
        take_key(key, line);
      } else {
        take_numbers(line, driver == "GSAG");
      }
    }
    const auto [columns, rows] = driver == "GSAG"      ? std::pair(surfer(0), surfer(1))
                                 : driver == "AAIGrid" ? std::pair(value("ncols"), value("nrows"))
                                                       : std::pair(value("cols:"), value("rows:"));
    if (columns < 1 || rows < 1 || columns != std::floor(columns) || rows != std::floor(rows) ||
        columns * rows != static_cast<double>(count_)) {
      throw InputError(file_, fmt::format("claims {} x {} samples, but holds {}; it may be cut off",
                                          columns, rows, count_));
    }
    const std::string header = driver == "GSAG"      ? surfer_header()
                               : driver == "AAIGrid" ? esri_header()
                                                     : grass_header();
    GdalImage image = read_with_gdal(format, header + body_, file_);
    std::ranges::replace(image.array.values, kGapInCopy, NAN);
    if (header_.contains("multiplier:")) image.metadata.scale = value("multiplier:");
    return image;
  }

 private:
  /// These formats have no thousands separators, so a comma is a decimal mark unless the config
  /// objects.
  [[nodiscard]] double number(std::string_view word, const Line& line) const {
    if (is_missing(word) || word == "*") return kGapInCopy;
    const char mark = mark_.value_or(word.find(',') == std::string_view::npos ? '.' : ',');
    if (const auto value = cell_number(word, mark)) return *value;
    throw InputError(file_, line.number, fmt::format("{} is not a finite number", in_quotes(word)));
  }

  void take_key(const std::string& key, const Line& line) {
    const std::string_view word = trimmed(trimmed(line.text).substr(key.size()));
    if (!header_.emplace(key, key == "type:" ? 0 : number(word, line)).second)
      throw InputError(file_, line.number, fmt::format("{} is given twice", in_quotes(key)));
  }

  void take_numbers(const Line& line, bool is_surfer) {
    constexpr std::size_t kSurferHeaderNumbers = 8;
    for (const std::string_view word : split_cells(line.text, ' ')) {
      if (is_surfer && surfer_.size() < kSurferHeaderNumbers) {
        surfer_.push_back(number(word, line));
      } else {
        fmt::format_to(std::back_inserter(body_), "{}\n", number(word, line));
        ++count_;
      }
    }
  }

  [[nodiscard]] double surfer(std::size_t k) const { return k < surfer_.size() ? surfer_[k] : 0; }

  [[nodiscard]] double value(const std::string& key, const std::string& other = "") const {
    const auto found = header_.contains(key) ? header_.find(key) : header_.find(other);
    if (found == header_.end() || found->second == kGapInCopy)
      throw InputError(file_, fmt::format("its header lacks {}", in_quotes(key)));
    return found->second;
  }

  [[nodiscard]] std::string optional_line(const std::string& key) const {
    return header_.contains(key) ? fmt::format("{} {}\n", key, header_.at(key)) : "";
  }

  /// GDAL ignores the place of a grid that gives one corner and one center.
  [[nodiscard]] std::string esri_header() const {
    const Point cell{value("cellsize", "dx"), value("cellsize", "dy")};
    if (cell.x <= 0 || cell.y <= 0) throw InputError(file_, "its cell size must be above 0");
    const auto corner = [&](const std::string& axis, double size) {
      return value(axis + "llcorner", axis + "llcenter") -
             (header_.contains(axis + "llcorner") ? 0 : size / 2);
    };
    return fmt::format("ncols {}\nnrows {}\nxllcorner {}\nyllcorner {}\ndx {}\ndy {}\n{}",
                       value("ncols"), value("nrows"), corner("x", cell.x), corner("y", cell.y),
                       cell.x, cell.y, optional_line("nodata_value"));
  }

  [[nodiscard]] std::string grass_header() const {
    std::string header;
    for (const char* key : {"north:", "south:", "east:", "west:", "rows:", "cols:"})
      header += fmt::format("{} {}\n", key, value(key));
    return header + optional_line("null:");
  }

  [[nodiscard]] std::string surfer_header() const {
    std::string header = "DSAA\n";
    for (std::size_t k = 0; k < surfer_.size(); k += 2)
      header += fmt::format("{} {}\n", surfer(k), surfer(k + 1));
    return header;
  }

  const std::filesystem::path& file_;
  std::optional<char> mark_;
  std::map<std::string, double> header_;
  std::vector<double> surfer_;
  std::string body_;
  std::size_t count_ = 0;
};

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
  return TextGrid(file, decimal_mark).read(text, format);
}

}  // namespace bumpfit
