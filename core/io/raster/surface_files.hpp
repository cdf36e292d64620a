// The two ISO formats in which instruments export a measured surface. Failures throw InputError.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/base/errors.hpp"
#include "core/geometry/mesh.hpp"
#include "core/geometry/raster.hpp"

namespace bumpfit {

/// Both formats hold metres, whatever the instrument showed. Their x and y are given in
/// micrometres, so that this is the job's unit if the config has none. Units beside the file's name
/// speak of the stored numbers, which then stay as they are.
inline StatedUnits scan_units(const std::optional<StatedUnits>& given) {
  return {given ? 1 : 1e-6, 1};
}

/// Tells whether a zip archive is an X3P (ISO 25178-72).
bool is_x3p(const std::filesystem::path& file);
/// Tells whether an X3P stores x or y for each point, so that it is a list of points.
bool x3p_lists_points(const std::filesystem::path& file);

Raster read_x3p(const std::filesystem::path& file, const RasterOptions& options, Notes& notes);
Mesh read_x3p_points(const std::filesystem::path& file, const std::optional<StatedUnits>& units,
                     Notes& notes);

/// Tells an SDF (ISO 25178-71) by its start. The form is 'a' for text and 'b' for binary.
bool is_sdf(std::string_view start, char form);
Raster parse_sdf(std::string_view bytes, const std::filesystem::path& file,
                 const RasterOptions& options);

}  // namespace bumpfit
