// How a camera or a scanner was held, as EXIF states it.
#pragma once

#include <string>
#include <string_view>

namespace bumpfit {

/// Returns EXIF's code for how to turn and mirror the stored pixels. Code 1 leaves them alone.
/// `exif` is empty, or starts with kExifPrefix.
std::size_t orientation_of(const std::string& exif);

/// GDAL does not tell a TIFF's orientation, but its first directory is valid EXIF. Returns that.
std::string exif_of_tiff(std::string_view bytes);

/// Nor does GDAL tell whether a TIFF's colours have been multiplied by its alpha.
bool has_associated_alpha(const std::string& exif);

}  // namespace bumpfit
