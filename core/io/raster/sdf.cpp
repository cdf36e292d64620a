// An SDF has a header, its heights profile by profile, and a trailer that is not read. The format
// began as that of the BCR, whose header is the same.
#include <fmt/format.h>

#include <map>

#include "core/base/memory.hpp"
#include "core/base/text.hpp"
#include "core/io/files/binary.hpp"
#include "core/io/files/text_cells.hpp"
#include "core/io/files/unread_formats.hpp"
#include "core/io/raster/raster_file.hpp"
#include "core/io/raster/surface_files.hpp"

namespace bumpfit {
namespace {

/// The header's DataType is an index into these.
constexpr std::array<NumberType, 8> kSdfTypes = {
    {{'u', 1}, {'u', 2}, {'u', 4}, {'f', 4}, {'i', 1}, {'i', 2}, {'i', 4}, {'f', 8}}};

class SdfReader {
 public:
  SdfReader(std::string_view bytes, const std::filesystem::path& file)
      : rest_(bytes), file_(file), is_text_(is_sdf(bytes, 'a')), is_bcr_(bytes[1] == 'B') {}

  Raster read(const RasterOptions& options) {
    is_text_ ? take_text_header() : take_binary_header();
    Raster raster{count("NumPoints"), count("NumProfiles"), {}};
    check_raster_size(raster.columns, raster.rows, file_);
    if (std::min(raster.columns, raster.rows) == 1)
      fail("is a line profile, which is no surface; export an areal measurement");
    if (field("Compression", 0) != 0) fail("is compressed; export it without compression");
    if (field("NumDataSet", 1) > 1) fail("holds several sets of data; export one of them");
    const NumberType type = data_type();
    const double scale = field("Zscale");
    raster.metadata.units = scan_units(options.units);
    const Point spacing =
        1 / raster.metadata.units.plane.value() * Point{field("Xscale"), field("Yscale")};
    if (!(spacing.x > 0 && spacing.y > 0 && scale != 0) ||
        !is_finite(length(spacing) * kMostSamples + scale))
      fail("its Xscale and Yscale must be above 0, and its Zscale other than 0, and all finite");
    raster.placement = {{}, spacing};
    raster.metadata.lacks_origin = true;
    const std::size_t samples = raster.columns * raster.rows;
    raster.values = is_text_ ? text_values(samples) : binary_values(samples, type);
    for (double& value : raster.values) value = is_bad(value, type) ? NAN : value * scale;
    raster.flip(false, true);
    return raster;
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const { throw InputError(file_, problem); }

  [[nodiscard]] double field(std::string_view name, std::optional<double> usual = {}) const {
    const auto found = header_.find(lowered(name));
    if (found == header_.end()) {
      if (!usual) fail(fmt::format("its header has no {}", name));
      return *usual;
    }
    if (lowered(found->second) == "null" && usual) return 0;
    const std::optional<double> value = number_with_either_mark(found->second);
    if (!value)
      fail(fmt::format("its {} is {}, and not a finite number", name, in_quotes(found->second)));
    return *value;
  }

  [[nodiscard]] std::size_t count(std::string_view name) const {
    const double value = field(name);
    if (value < 1 || value > UINT32_MAX || value != std::floor(value))
      fail(fmt::format("its {} is {}, and not a count", name, value));
    return static_cast<std::size_t>(value);
  }

  [[nodiscard]] NumberType data_type() {
    // The BCR's text may give the type's name in C, with an int of 16 bits.
    const std::string name = header_.contains("datatype") ? lowered(header_["datatype"]) : "";
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    if (has("float") || has("double")) return {'f', 8};
    if (has("char") || has("int") || has("long"))
      return {name[0] == 'u' ? 'u' : 'i', has("char") ? 1U : has("long") ? 4U : 2U};
    const double code = field("DataType");
    if (code != std::floor(code) || code < 0 || code >= kSdfTypes.size())
      fail(fmt::format("its DataType {} is not one of 0 to 7", code));
    return kSdfTypes[static_cast<std::size_t>(code)];
  }

  /// The standard marks a point that was not measured by the least value of its type. The BCR's
  /// files have the greatest, too.
  [[nodiscard]] bool is_bad(double value, const NumberType& type) const {
    // Text rounds the greatest float, but not below this.
    constexpr double kNearlyGreatestFloat = 3.4e38;
    if (type.kind == 'f') return std::abs(value) >= kNearlyGreatestFloat;
    const auto codes = static_cast<double>(std::uint64_t{1} << 8 * type.size);
    if (type.kind == 'u') return value == codes - 1;
    return value == -codes / 2 || (is_bcr_ && value == codes / 2 - 1);
  }

  /// In the BCR's text, a semicolon starts a comment.
  std::string_view next_line() {
    const std::string_view line = take_line(rest_);
    ++line_;
    return trimmed(is_bcr_ ? line.substr(0, line.find(';')) : line);
  }

  void take_text_header() {
    for (next_line(); !rest_.empty();) {
      const std::string_view line = next_line();
      if (line == "*") return;
      if (line.empty()) continue;
      const std::size_t mark = line.find('=');
      if (mark == std::string_view::npos)
        throw InputError(file_, line_, in_quotes(line) + " is neither NAME = VALUE nor the *");
      header_[lowered(trimmed(line.substr(0, mark)))] = trimmed(line.substr(mark + 1));
    }
    fail("ends in its header; export it again");
  }

  void take_binary_header() {
    // The version, the maker and two dates come first.
    constexpr std::size_t kTextBytes = 8 + 10 + 2 * 12;
    constexpr NumberType kDouble{'f', 8};
    const bool is_second = starts_with_mark(rest_, "?ISO-2");
    if (!is_second && !is_bcr_ && !starts_with_mark(rest_, "?ISO-1"))
      fail(fmt::format("its version {} is not read; export it as text or as X3P",
                       in_quotes(rest_.substr(0, 8))));
    const NumberType size{'u', is_second ? 4U : 2U};
    std::size_t at = kTextBytes;
    for (const auto& [name, type] : {std::pair{"numpoints", size},
                                     {"numprofiles", size},
                                     {"xscale", kDouble},
                                     {"yscale", kDouble},
                                     {"zscale", kDouble},
                                     {"zresolution", kDouble},
                                     {"compression", {}},
                                     {"datatype", {}},
                                     {"checktype", {}}}) {
      if (at + type.size > rest_.size()) fail("ends in its header; export it again");
      header_[name] = fmt::format("{}", type.decode(&rest_[at]));
      at += type.size;
    }
    rest_.remove_prefix(at);
    // Sums among the heights would be read as heights.
    if (field("CheckType") != 0) fail("has checksums in its data; export it without them");
  }

  [[nodiscard]] std::vector<double> binary_values(std::size_t samples,
                                                  const NumberType& type) const {
    if (rest_.size() < samples * type.size) fail_short(rest_.size() / type.size, samples);
    require_memory(sizeof(double) * static_cast<double>(samples), file_.string());
    std::vector<double> values(samples);
    for (std::size_t i = 0; i < samples; ++i) values[i] = type.decode(&rest_[i * type.size]);
    return values;
  }

  /// The lines may be of any length, whatever a profile's is.
  std::vector<double> text_values(std::size_t samples) {
    std::vector<double> values;
    Cells words;
    while (!rest_.empty()) {
      split_words(next_line(), words);
      for (const std::string_view word : words) {
        if (word.starts_with('*')) {
          if (values.size() < samples) fail_short(values.size(), samples);
          return values;
        }
        const std::optional<double> value = number_with_either_mark(word);
        if (!value && lowered(word) != "bad" && !is_missing(word))
          throw InputError(file_, line_, in_quotes(word) + " is neither a number nor BAD");
        if (values.size() == samples)
          throw InputError(file_, line_,
                           fmt::format("has more than the {} heights of its header", samples));
        values.push_back(value.value_or(NAN));
      }
    }
    if (values.size() < samples) fail_short(values.size(), samples);
    return values;
  }

  [[noreturn]] void fail_short(std::size_t found, std::size_t samples) const {
    fail(fmt::format("has {} of the {} heights of its header; export it again", found, samples));
  }

  std::string_view rest_;
  const std::filesystem::path& file_;
  bool is_text_, is_bcr_;
  std::size_t line_ = 0;
  std::map<std::string, std::string> header_;  ///< The names are in lower case.
};

}  // namespace

bool is_sdf(std::string_view start, char form) {
  return lowered(start.substr(0, 1)).starts_with(form) &&
         (starts_with_mark(start, "?ISO-?.?") || starts_with_mark(start, "?BCR-?.?"));
}

Raster parse_sdf(std::string_view bytes, const std::filesystem::path& file,
                 const RasterOptions& options) {
  return SdfReader(bytes, file).read(options);
}

}  // namespace bumpfit
