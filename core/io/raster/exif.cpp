#include "core/io/raster/exif.hpp"

#include <libexif/exif-data.h>

#include <memory>

#include "core/io/files/input_file.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {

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
