#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <stdexcept>

#include "core/base/memory.hpp"
#include "core/base/text.hpp"
#include "core/io/files/binary.hpp"
#include "core/io/raster/formats.hpp"
#include "core/io/raster/tiff_file.hpp"

namespace bumpfit {
namespace {

class TiffReader {
 public:
  TiffReader(std::string_view bytes, const std::filesystem::path& file, Notes& notes)
      : source_(bytes), tiff_(source_.get()), length_(bytes.size()), file_(file), notes_(notes) {}

  Raster read() {
    read_layout();
    if (bands_ > 1) warn(fmt::format("has {} bands, and only the first is read", bands_));
    read_band(0);
    read_nodata();
    read_placement();
    return std::move(raster_);
  }

  Pixels read_pixels() {
    constexpr std::size_t kMostChannels = 4;
    read_layout();
    if (bands_ > kMostChannels || type_.kind == 'i' ||
        tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE)
      fail("is no plain picture; save it as grey or RGB, in floats or with 8 or 16 bits");
    NumberArray array{{raster_.rows, raster_.columns, bands_}, type_, {}};
    for (std::size_t band = 0; band < bands_; ++band) {
      read_band(band);
      read_nodata();
      array.values.resize(raster_.values.size() * bands_);
      for (std::size_t i = 0; i < raster_.values.size(); ++i) {
        const double value = raster_.values[i];
        array.values[i * bands_ + band] = type_.kind != 'f' && std::isnan(value) ? 0 : value;
      }
    }
    Pixels pixels = pixels_of(array, file_);
    if (pixels.floats.empty()) pixels.encoding = Encoding::kSrgb;
    return pixels;
  }

 private:
  void read_layout() {
    if (tiff_ == nullptr) fail_damaged();
    raster_.columns = tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    raster_.rows = tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    check_raster_size(raster_.columns, raster_.rows, file_);
    const auto format = tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const auto bits = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto colours = tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    type_ = {format == SAMPLEFORMAT_IEEEFP ? 'f'
             : format == SAMPLEFORMAT_INT  ? 'i'
                                           : 'u',
             bits / 8U};
    if (bits % 8 != 0 || !type_.is_known() || format > SAMPLEFORMAT_VOID ||
        colours > PHOTOMETRIC_RGB)
      fail("holds no plain grey samples; save it as grey with 8, 16, 32 or 64 bits");
    if (tag<std::uint16_t>(TIFFTAG_ORIENTATION) != ORIENTATION_TOPLEFT)
      fail("is stored turned or mirrored; save it again with its top row first");
    bands_ = tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);

    raster_.single_precision = type_.kind == 'f' && type_.size == 4;
  }

  [[noreturn]] void fail(const std::string& problem) const { throw InputError(file_, problem); }
  [[noreturn]] void fail_damaged() const {
    fail(fmt::format("is a damaged TIFF ({}); save it again",
                     source_.error().empty() ? "cut off" : source_.error()));
  }
  void warn(std::string_view what) {
    notes_.warnings.push_back(fmt::format("{}: {}", file_.string(), what));
  }

  template <class T>
  [[nodiscard]] T tag(ttag_t name) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_, name, &value);
    return value;
  }

  /// Reads a tag that libtiff may not know.
  template <class T>
  [[nodiscard]] std::span<const T> list(ttag_t name, TIFFDataType type) const {
    const TIFFField* field = TIFFFindField(tiff_, name, TIFF_ANY);
    if (field == nullptr) return {};
    if (TIFFFieldDataType(field) != type)
      fail(fmt::format("is a damaged TIFF (tag {} has the wrong type)", name));
    std::uint32_t count = 0;  // A 16-bit count fills its low half.
    const T* values = nullptr;
    if (TIFFFieldPassCount(field) != 0) {
      TIFFGetField(tiff_, name, &count, &values);
    } else if constexpr (std::is_same_v<T, char>) {
      if (TIFFGetField(tiff_, name, &values) == 1) return std::string_view(values);
    }
    return {values, values != nullptr ? count : 0};
  }

  [[nodiscard]] std::string_view text(ttag_t name) const {
    const std::span<const char> letters = list<char>(name, TIFF_ASCII);
    const std::string_view all(letters.data(), letters.size());
    return trimmed(all.substr(0, all.find('\0')));
  }

  /// The raster grows only as its blocks prove to be there.
  void read_band(std::size_t band) {
    const bool is_planar = tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const bool is_tiled = TIFFIsTiled(tiff_) != 0;
    const std::size_t width = is_tiled ? tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : raster_.columns;
    const std::size_t height =
        is_tiled ? tag<std::uint32_t>(TIFFTAG_TILELENGTH)
                 : std::min<std::size_t>(tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), raster_.rows);
    check_raster_size(width, height, file_);
    check_raster_size(width * height, is_planar ? 1 : bands_, file_);
    const std::size_t across = divide_up(raster_.columns, width);
    const std::size_t blocks = across * divide_up(raster_.rows, height);
    const auto first = static_cast<std::uint32_t>(is_planar ? band * blocks : 0);
    for (std::uint32_t k = first; k < first + blocks; ++k) {
      const std::uint64_t size = TIFFGetStrileByteCount(tiff_, k);
      if (size == 0 || size > length_ || TIFFGetStrileOffset(tiff_, k) > length_ - size)
        fail_damaged();
    }
    require_memory(8 * static_cast<double>(raster_.columns * raster_.rows), file_.string());
    const std::size_t stride = (is_planar ? 1 : bands_) * type_.size;
    const std::size_t offset = is_planar ? 0 : band * type_.size;
    const auto block =
        std::make_unique_for_overwrite<char[]>(width * height * stride);  // NOLINT(*-c-arrays)
    for (std::uint32_t k = 0; k < blocks; ++k) {
      const std::size_t left = k % across * width;
      const std::size_t top = k / across * height;
      const std::size_t rows = std::min(height, raster_.rows - top);
      const auto wanted = static_cast<tmsize_t>(width * (is_tiled ? height : rows) * stride);
      if ((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff_, first + k, block.get(),
                                                                  wanted) != wanted)
        fail_damaged();
      raster_.values.resize((top + rows) * raster_.columns);
      for (std::size_t y = 0; y < rows; ++y) {
        for (std::size_t x = 0; x < std::min(width, raster_.columns - left); ++x)
          raster_.values[(top + y) * raster_.columns + left + x] =
              type_.decode(&block[(y * width + x) * stride + offset]);
      }
    }
  }

  void read_nodata() {
    const std::string marker = lowered(text(kNodataTag));
    if (const auto value = parse_number(marker)) {
      raster_.mark_missing(*value);
    } else if (marker == "inf" || marker == "-inf") {
      raster_.mark_missing(marker == "inf" ? kInfinity : -kInfinity);
    } else if (!marker.empty() && !marker.ends_with("nan")) {
      fail(fmt::format("marks missing data with {}, which is no number", in_quotes(marker)));
    }
    const std::string_view metadata = text(kMetadataTag);
    const auto states = [&](std::string_view role, double usual) {
      const std::size_t at = metadata.find(role);
      if (at == std::string_view::npos) return false;
      const std::string_view rest = metadata.substr(at + role.size());
      return parse_number(rest.substr(0, rest.find('<'))) != usual;
    };
    if (states(R"(role="scale">)", 1) || states(R"(role="offset">)", 0))
      warn(
          R"(states a scale or an offset for its values, which is not applied; give it as "scale" and "offset")");
  }

  [[nodiscard]] int geo_key(int key) const {
    const auto keys = list<std::uint16_t>(kGeoKeysTag, TIFF_SHORT);
    for (std::size_t k = 4; k + 3 < keys.size(); k += 4) {
      if (keys[k] == key && keys[k + 1] == 0) return keys[k + 3];
    }
    return 0;
  }

  void read_placement() {
    constexpr int kModelType = 1024;   // The value 2 means degrees.
    constexpr int kRasterType = 1025;  // The value 2 puts a sample on its pixel's corner.
    const auto scale = list<double>(kPixelScaleTag, TIFF_DOUBLE);
    const auto tie = list<double>(kTiePointTag, TIFF_DOUBLE);
    const auto matrix = list<double>(kTransformationTag, TIFF_DOUBLE);
    Point spacing;
    Point corner;
    if (matrix.size() == 16) {
      spacing = matrix[1] == 0 && matrix[4] == 0 ? Point{matrix[0], -matrix[5]} : Point{};
      corner = {matrix[3], matrix[7]};
    } else if (scale.size() >= 2) {
      spacing = {scale[0], scale[1]};
      if (tie.size() >= 6) corner = {tie[3] - tie[0] * spacing.x, tie[4] + tie[1] * spacing.y};
    } else {
      return;
    }
    if (!(spacing.x > 0 && spacing.y > 0) ||
        !is_finite(spacing.x + spacing.y + corner.x + corner.y))
      fail("is not placed with north up; warp it, as with gdalwarp");
    const double inset = geo_key(kRasterType) == 2 ? 0 : 0.5;
    raster_.placement = {
        corner +
            Point{inset * spacing.x, (1 - inset - static_cast<double>(raster_.rows)) * spacing.y},
        spacing};
    if (geo_key(kModelType) == 2)
      warn(
          R"(its cells are measured in degrees; unless the config gives "spacing" and "origin", so is the mesh)");
  }

  TiffFile source_;
  TIFF* tiff_;
  std::size_t length_;
  const std::filesystem::path& file_;
  Notes& notes_;
  Raster raster_;
  NumberType type_;
  std::size_t bands_ = 1;
};

}  // namespace

Raster parse_tiff(std::string_view bytes, const std::filesystem::path& file, Notes& notes) {
  return TiffReader(bytes, file, notes).read();
}

Pixels decode_tiff(std::string_view bytes, const std::filesystem::path& file) {
  // What they would say is about heights.
  Notes unused;
  return TiffReader(bytes, file, unused).read_pixels();
}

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
