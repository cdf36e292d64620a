#include "core/io/files/unread_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/io/files/input_file.hpp"

namespace bumpfit {
namespace {

/// A format with no mark of its own goes by its extension.
void refuse_instrument_format(const std::filesystem::path& file, std::string_view start) {
  constexpr auto kFormats = std::to_array<std::array<std::string_view, 3>>(
      {{"Zygo XYZ", "", "a Zygo XYZ file"},
       {"Zygo ASCII", "", "a Zygo ASCII file"},
       {"\x88\x1B\x03", "", "a Zygo MetroPro file"},
       {"", ".datx", "a Zygo Mx file"},
       {"\x01?Directory", "", "a Bruker (Wyko) OPD file"},
       {"Wyko ASCII", "", "a Bruker (Wyko) ASCII file"},
       {"VCA DATA", "", "a Bruker OPDx file"},
       {"\\*File list", "", "a Bruker Nanoscope file"},
       {"DIGITAL SURF", "", "a Digital Surf SUR file"},
       {"DSCOMPRESSED", "", "a Digital Surf SUR file"},
       {"", ".plu", "a Sensofar PLU file"},
       {"", ".plux", "a Sensofar PLUX file"},
       {"VK4_", ".vk4", "a Keyence VK4 file"},
       {"", ".vk6", "a Keyence VK6 file"},
       {"", ".vk7", "a Keyence VK7 file"},
       {"GWYP", "", "a Gwyddion file"},
       {"Gwyddion Simple Field", "", "a Gwyddion simple field"}});
  for (const auto& [mark, extension, name] : kFormats) {
    if (!starts_with_mark(start, mark) && (extension.empty() || extension != extension_of(file)))
      continue;
    throw InputError(file, fmt::format("is {}, and is not read; export the heights as X3P or SDF "
                                       "from the instrument's software, or save them as SDF in "
                                       "Gwyddion",
                                       name));
  }
}

}  // namespace

bool starts_with_mark(std::string_view start, std::string_view mark) {
  return !mark.empty() &&
         std::ranges::equal(start.substr(0, mark.size()), mark,
                            [](char byte, char wanted) { return wanted == '?' || byte == wanted; });
}

void refuse_unread_format(const std::filesystem::path& file, std::string_view cure) {
  constexpr auto kFormats = std::to_array<std::array<std::string_view, 2>>(
      {{"\x89HDF", "an HDF5 or NetCDF file"},
       {"\x0E\x03\x13\x01", "an HDF4 file"},
       {"CDF", "a NetCDF file"},
       {"MATLAB", "a MATLAB file"},
       {"SIMPLE  =", "a FITS file"},
       {"LASF", "a LAS point cloud"},
       {"ASTM-E57", "an E57 point cloud"},
       {"glTF", "a GLB (binary glTF) file"},
       {"ISO-10303-21", "a STEP file"},
       {"OFF\n", "an OFF file"},
       {"OFF\r", "an OFF file"},
       {"Kaydara FBX", "an FBX file"},
       {"BLENDER", "a Blender file"},
       {"<VRTDataset", "a GDAL VRT, which could name any path or address"},
       {"EHFA_HEADER_TAG", "an Erdas Imagine file"},
       {"SQLite format 3", "a GeoPackage or another SQLite file"},
       {"????jP  ", "a JPEG 2000 file"},
       {"????ftyp", "a HEIF or AVIF picture"},
       {"\xFF\x0A", "a JPEG XL picture"},
       {"8BPS", "a Photoshop file"},
       {"gimp xcf", "a GIMP file"},
       {"#?RADIANCE", "a Radiance HDR picture"},
       {"PF\n", "a PFM picture"},
       {"Pf\n", "a PFM picture"},
       {"P1\n", "a PBM picture"},
       {"P4\n", "a PBM picture"},
       {"P2\n", "a PGM picture in text form"},
       {"P3\n", "a PPM picture in text form"},
       {"%PDF", "a PDF"},
       {"<svg", "an SVG drawing"},
       {"<?xml", "an XML file, such as an SVG drawing"},
       {"\xD0\xCF\x11\xE0", "an Excel 97 workbook or another Office file"},
       {"\x1F\x8B", "compressed with gzip"}});
  const std::string start = first_bytes(file);
  refuse_instrument_format(file, start);
  for (const auto& [mark, name] : kFormats) {
    if (starts_with_mark(start, mark))
      throw InputError(file, fmt::format("is {}, and is not read; {}", name, cure));
  }
}

}  // namespace bumpfit
