#include "core/io/raster/exif.hpp"

#include <libexif/exif-data.h>

#include <memory>

#include "core/io/files/input_file.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

/// Returns the first number under a tag of the first directory, or 0.
ExifShort exif_number(const std::string& exif, unsigned tag) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(),
                                                                   exif_data_unref);
  // These options would drop the tags that only a TIFF has.
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(exif.data()),
                      static_cast<unsigned>(exif.size()));
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], static_cast<ExifTag>(tag)) : nullptr;
  if (entry == nullptr || entry->size < sizeof(ExifShort)) return 0;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  return entry->format == EXIF_FORMAT_LONG
             ? static_cast<ExifShort>(exif_get_long(entry->data, order))
             : exif_get_short(entry->data, order);
}

}  // namespace

std::size_t orientation_of(const std::string& exif) {
  const ExifShort code = exif_number(exif, EXIF_TAG_ORIENTATION);
  return code >= 1 && code <= 8 ? code : 1;
}

bool has_associated_alpha(const std::string& exif) {
  constexpr unsigned kExtraSamples = 338;
  return exif_number(exif, kExtraSamples) == 1;
}

std::string exif_of_tiff(std::string_view bytes) {
  constexpr ExifLong kHeaderBytes = 8;
  if (bytes.size() < kHeaderBytes) return {};
  const ExifByteOrder order = bytes[0] == 'I' ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA;
  std::string header(bytes.substr(0, kHeaderBytes));
  auto* offset = reinterpret_cast<unsigned char*>(&header[kHeaderBytes - sizeof(ExifLong)]);
  const std::size_t directory = std::min<std::size_t>(exif_get_long(offset, order), bytes.size());
  // libexif reads only the start of its input, and the directory often lies at the end.
  exif_set_long(offset, order, kHeaderBytes);
  return std::string(kExifPrefix).append(header).append(bytes.substr(directory, kHeadBytes));
}

}  // namespace bumpfit
