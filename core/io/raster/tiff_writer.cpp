#include <array>
#include <stdexcept>

#include "core/io/raster/formats.hpp"
#include "core/io/raster/tiff_file.hpp"

namespace bumpfit {

std::string encode_tiff(const Raster& raster) {
  const TiffFile file({});
  TIFF* tiff = file.get();
  if (tiff == nullptr) throw std::runtime_error("cannot encode a TIFF: " + file.error());
  std::string name = "geo";
  const std::array<TIFFFieldInfo, 3> fields = {
      {{kPixelScaleTag, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_DOUBLE, FIELD_CUSTOM, 1, 1, name.data()},
       {kTiePointTag, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_DOUBLE, FIELD_CUSTOM, 1, 1, name.data()},
       {kNodataTag, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII, FIELD_CUSTOM, 1, 0, name.data()}}};
  TIFFMergeFieldInfo(tiff, fields.data(), fields.size());
  const auto [origin, spacing] = raster.placement.value();
  const std::array scale = {spacing.x, spacing.y, 0.0};
  const std::array tie = {0.0,
                          0.0,
                          0.0,
                          origin.x - spacing.x / 2,
                          origin.y + (static_cast<double>(raster.rows) - 0.5) * spacing.y,
                          0.0};
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(raster.columns));
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(raster.rows));
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 32);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
  TIFFSetField(tiff, kPixelScaleTag, 3, scale.data());
  TIFFSetField(tiff, kTiePointTag, 6, tie.data());
  TIFFSetField(tiff, kNodataTag, "nan");
  std::vector<float> row(raster.columns);
  for (std::uint32_t y = 0; y < raster.rows; ++y) {
    for (std::size_t x = 0; x < row.size(); ++x)
      row[x] = static_cast<float>(raster.values[y * row.size() + x]);
    TIFFWriteScanline(tiff, row.data(), y, 0);
  }
  if (TIFFFlush(tiff) != 1 || !file.error().empty())
    throw std::runtime_error("cannot encode a TIFF: " + file.error());
  return file.written();
}

}  // namespace bumpfit
