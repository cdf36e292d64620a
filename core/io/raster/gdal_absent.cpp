// A build without GDAL's headers has these functions in place of the reader and the writer.
#include "core/io/raster/gdal_formats.hpp"

namespace bumpfit {
namespace {

InputError gdal_is_absent(const std::filesystem::path& file) {
  return {file,
          "needs the GDAL library, and this bumpfit was built without it; install it (libgdal-dev "
          "on Debian, libgdal-core with conda), and build bumpfit again"};
}

}  // namespace

GdalImage read_with_gdal(const GdalFormat&, std::string_view, const std::filesystem::path& file) {
  throw gdal_is_absent(file);
}

void require_gdal(const std::string& name) { throw gdal_is_absent(name); }

bool is_same_system(const std::string& a, const std::string& b) { return a == b; }

std::string encode_tiff(const Raster&) { throw gdal_is_absent("a TIFF"); }

}  // namespace bumpfit
