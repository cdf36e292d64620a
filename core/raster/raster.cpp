#include "core/raster/raster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/raster/formats.hpp"
#include "core/support/input_file.hpp"
#include "core/support/text_table.hpp"

namespace bumpfit {
namespace {

using namespace std::string_view_literals;

/// A point this close to a line of samples, in cells, lies on it: meshes hold rounded coordinates.
constexpr double kRimTolerance = 1e-3;
constexpr double kSampleTolerance = 1e-6;

Raster parse(const std::filesystem::path& file, const RasterOptions& options, Notes& notes) {
  const std::string start = first_bytes(file);
  if (start.starts_with("PK\x03\x04")) return parse_npz(read_bytes(file), file, options.array);
  if (options.array)
    throw InputError(file, R"(is not an NPZ, so "array" has nothing to choose from; remove it)");
  if (start.starts_with("\x89PNG")) return parse_png(read_bytes(file), file, notes);
  if (start.starts_with("\x93NUMPY")) return parse_npy(read_bytes(file), file);
  for (const std::string_view magic : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (start.starts_with(magic)) return parse_tiff(read_bytes(file), file, notes);
  }
  if (start.starts_with("\xFF\xD8\xFF"))
    throw InputError(
        file, "is a JPEG, which is too coarse for heights; save them as PNG, TIFF, NPY or CSV");
  const std::string text = read_text(file);
  const std::string extension = extension_of(file);
  for (const std::string_view binary : {".png", ".npy", ".npz", ".tif", ".tiff"}) {
    if (extension == binary)
      throw InputError(file, fmt::format("is not a {} file, despite its name", extension));
  }
  if (names_coordinates(text))
    throw InputError(
        file, "is a list of points, not a matrix; as a target it needs the extension .xyz or .csv");
  return is_esri_grid(text) ? parse_esri_grid(text, file, options.decimal_mark)
                            : parse_text_matrix(text, file, options.decimal_mark, notes);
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

void Raster::mark_missing(double nodata) {
  // Programs print the lowest float with too few digits, which can round beyond it.
  constexpr double kMostFloat = std::numeric_limits<float>::max();
  if (single_precision && is_finite(nodata))
    nodata = static_cast<float>(std::clamp(nodata, -kMostFloat, kMostFloat));
  std::ranges::replace(values, nodata, NAN);
}

void check_raster_size(std::size_t columns, std::size_t rows, const std::filesystem::path& file) {
  if (columns > 0 && rows > 0 && columns <= kMostSamples / rows) return;
  throw InputError(file, fmt::format("claims {} x {} samples, but a raster holds 1 to {}", columns,
                                     rows, kMostSamples));
}

Raster read_raster(const std::filesystem::path& file, const RasterOptions& options, Notes& notes) {
  Raster raster = parse(file, options, notes);
  if (raster.columns < 2 || raster.rows < 2) {
    throw InputError(file, fmt::format("holds {} x {} values; a height map needs at least 2 x 2",
                                       raster.columns, raster.rows));
  }
  if (options.nodata) raster.mark_missing(*options.nodata);
  const auto infinite = std::ranges::find_if(raster.values, [](double v) { return std::isinf(v); });
  if (infinite != raster.values.end()) {
    const auto at = static_cast<std::size_t>(infinite - raster.values.begin());
    throw InputError(file, fmt::format("row {}, column {} is infinite; mark missing data with NaN",
                                       at / raster.columns + 1, at % raster.columns + 1));
  }
  for (const double usual :
       {-9999.0, -32768.0, static_cast<double>(std::numeric_limits<float>::lowest())}) {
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
