#include "core/raster/raster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "core/raster/formats.hpp"
#include "core/support/input_file.hpp"

namespace bumpfit {
namespace {

using namespace std::string_view_literals;

/// A point this close to a line of samples, in cells, lies on it: meshes hold rounded coordinates.
constexpr double kRimTolerance = 1e-3;
constexpr double kSampleTolerance = 1e-6;

std::string first_bytes(const std::filesystem::path& file) {
  std::string start(8, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(start.data(), static_cast<std::streamsize>(start.size()));
  start.resize(stream.gcount());
  return start;
}

Raster parse(const std::filesystem::path& file, const RasterOptions& options, Notes& notes) {
  constexpr std::array<std::array<std::string_view, 2>, 5> kOthers = {
      {{"II*\0"sv, "a TIFF"},
       {"MM\0*"sv, "a TIFF"},
       {"\xFF\xD8\xFF", "a JPEG"},
       {"PK\x03\x04", "a ZIP archive"},
       {"ply", "a PLY"}}};
  const std::string start = first_bytes(file);
  if (start.starts_with("\x89PNG")) return parse_png(read_bytes(file), file, notes);
  if (start.starts_with("\x93NUMPY")) return parse_npy(read_bytes(file), file);
  for (const auto& [magic, name] : kOthers) {
    if (!start.starts_with(magic)) continue;
    throw InputError(file, fmt::format("is {}; save the heights as PNG, NPY, CSV or OBJ", name));
  }
  const std::string text = read_text(file);
  const std::string extension = extension_of(file);
  if (extension == ".png" || extension == ".npy") {
    throw InputError(file, fmt::format("is not a {} file, despite its name", extension));
  }
  if (extension == ".xyz") {
    throw InputError(file, "is a list of points; save it as an OBJ, with \"v \" before each line");
  }
  return parse_text_matrix(text, file, options.decimal_mark, notes);
}

struct Span {
  std::size_t first;
  double share;  ///< of the sample after `first`
};

std::optional<Span> span_at(double position, std::size_t count) {
  const auto last = static_cast<double>(count - 1);
  if (!(position >= -kRimTolerance && position <= last + kRimTolerance)) return std::nullopt;
  position = std::clamp(position, 0.0, last);
  if (std::abs(position - std::round(position)) < kSampleTolerance) position = std::round(position);
  const double first = std::floor(position);
  return Span{static_cast<std::size_t>(first), position - first};
}

}  // namespace

Raster read_raster(const std::filesystem::path& file, const RasterOptions& options, Notes& notes) {
  Raster raster = parse(file, options, notes);
  if (raster.columns < 2 || raster.rows < 2) {
    throw InputError(file, fmt::format("holds {} x {} values; a height map needs at least 2 x 2",
                                       raster.columns, raster.rows));
  }
  if (options.nodata) {
    const double marker =
        raster.single_precision ? static_cast<float>(*options.nodata) : *options.nodata;
    std::ranges::replace(raster.values, marker, NAN);
  }
  const auto infinite = std::ranges::find_if(raster.values, [](double v) { return std::isinf(v); });
  if (infinite != raster.values.end()) {
    const auto at = static_cast<std::size_t>(infinite - raster.values.begin());
    throw InputError(file, fmt::format("row {}, column {} is infinite; mark missing data with NaN",
                                       at / raster.columns + 1, at % raster.columns + 1));
  }
  for (const double usual : {-9999.0, -32768.0}) {
    const bool is_lowest = std::ranges::none_of(raster.values, [&](double v) { return v < usual; });
    if (options.nodata || !is_lowest || std::ranges::count(raster.values, usual) == 0) continue;
    notes.warnings.push_back(
        fmt::format("{0}: {1} is read as a height; if it marks missing data, set \"nodata\": {1}",
                    file.string(), usual));
  }
  return raster;
}

double sample(const Raster& raster, const Placement& placement, Point p) {
  const auto x = span_at((p.x - placement.origin.x) / placement.spacing.x, raster.columns);
  const auto y = span_at((p.y - placement.origin.y) / placement.spacing.y, raster.rows);
  if (!x || !y) return NAN;
  const auto along_row = [&](std::size_t from_bottom) {
    const double* at = &raster.values[(raster.rows - 1 - from_bottom) * raster.columns + x->first];
    return x->share == 0 ? at[0] : at[0] + x->share * (at[1] - at[0]);
  };
  const double lower = along_row(y->first);
  return y->share == 0 ? lower : lower + y->share * (along_row(y->first + 1) - lower);
}

}  // namespace bumpfit
