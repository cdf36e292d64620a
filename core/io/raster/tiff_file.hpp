#pragma once

#include <tiffio.h>

#include <string>
#include <string_view>

namespace bumpfit {

// The first four tags are GeoTIFF's, and the others GDAL's.
inline constexpr ttag_t kPixelScaleTag = 33550;
inline constexpr ttag_t kTiePointTag = 33922;
inline constexpr ttag_t kTransformationTag = 34264;
inline constexpr ttag_t kGeoKeysTag = 34735;
inline constexpr ttag_t kMetadataTag = 42112;
inline constexpr ttag_t kNodataTag = 42113;

/// Lets libtiff read or write a TIFF in memory.
class TiffFile {
 public:
  /// Reads the bytes, which must outlive it; with none, writes.
  explicit TiffFile(std::string_view bytes);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile();

  /// Returns null if the file could not be opened.
  [[nodiscard]] TIFF* get() const { return tiff_; }
  /// Returns the first error that libtiff reported.
  [[nodiscard]] const std::string& error() const { return error_; }
  [[nodiscard]] const std::string& written() const { return written_; }

 private:
  [[nodiscard]] std::string_view bytes() const { return input_.empty() ? written_ : input_; }

  std::string_view input_;
  std::string written_, error_;
  std::size_t at_ = 0;
  TIFF* tiff_ = nullptr;
};

}  // namespace bumpfit
