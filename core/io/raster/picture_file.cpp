#include <libexif/exif-data.h>

#include <memory>

#include "core/io/files/input_file.hpp"
#include "core/io/raster/pixels.hpp"
#include "core/io/raster/raster_file.hpp"

namespace bumpfit {
namespace {

DecodedPixels decode(const std::filesystem::path& file) {
  const std::string bytes = read_bytes(file);
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes, file);
  if (bytes.starts_with("\xFF\xD8\xFF")) return decode_jpeg(bytes, file);
  throw InputError(file, "is neither a PNG nor a JPEG; save the picture as one of them");
}

/// Returns EXIF's code for how to turn and mirror the stored pixels. Code 1 leaves them alone.
std::size_t orientation_of(const std::string& exif) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(exif.data()),
                              static_cast<unsigned>(exif.size())),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < sizeof(ExifShort)) return 1;
  const ExifShort code = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return code >= 1 && code <= 8 ? code : 1;
}

}  // namespace

Pixels read_picture(const std::filesystem::path& file) {
  DecodedPixels decoded = decode(file);
  decoded.orientation = orientation_of(decoded.exif);
  return decoded;
}

}  // namespace bumpfit
