#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/memory.hpp"
#include "core/base/text.hpp"
#include "core/base/unit_names.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/raster/gdal_library.hpp"
#include "core/io/raster/raster_file.hpp"
#include "core/io/raster/sidecars.hpp"

namespace bumpfit {
namespace {

/// Programs print the largest float with too few digits, so all that are this large count as one.
constexpr double kHugeNodata = 1e38;

bool is_nodata(double value, double nodata, bool is_float) {
  if (std::abs(nodata) > kHugeNodata && std::abs(value) > kHugeNodata)
    return (value < 0) == (nodata < 0);
  return value ==
         (is_float && std::abs(nodata) <= kHugeNodata ? static_cast<float>(nodata) : nodata);
}

class GdalReader {
 public:
  GdalReader(const GdalFormat& format, const std::filesystem::path& file)
      : format_(format), file_(file), folder_(file), gdal_(folder_.gdal) {}

  GdalImage read(std::string_view bytes) {
    const std::string name = file_.filename().string();
    const std::vector<Sidecar> sidecars = sidecars_of(file_);
    folder_.put(name, bytes);
    const bool is_placed_alone = !sidecars.empty() && places_itself(name);
    std::optional<std::filesystem::path> mask;
    for (const auto& [kind, sidecar] : sidecars) {
      if (kind == SidecarKind::kMask) {
        mask = sidecar;
      } else if (kind != SidecarKind::kHeader || format_.name != "TIFF") {
        folder_.put(sidecar.filename().string(), read_text(sidecar));
      }
    }
    const GdalFolder::Dataset dataset = open(name, format_);
    read_bands(dataset.get(), bytes.size());
    if (mask) read_mask_file(*mask);
    read_place(dataset.get());
    image_.metadata.is_placed_by_sidecar =
        image_.transform && !sidecars.empty() && !is_placed_alone;
    const auto world = std::ranges::find(sidecars, SidecarKind::kWorldFile, &Sidecar::kind);
    if (world != sidecars.end() && !image_.transform) {
      throw InputError(world->file,
                       "is no world file, which has six lines with one number on each; correct "
                       "it, or move it away");
    }
    if (!folder_.failure().empty()) fail_damaged();
    return std::move(image_);
  }

 private:
  [[noreturn]] void fail_damaged() const {
    const std::string_view driver = format_.driver;
    throw InputError(
        file_,
        fmt::format("is a damaged {} ({}); {}", format_.name,
                    folder_.failure().empty() ? "GDAL does not recognise it" : folder_.failure(),
                    driver == "SRTMHGT" ? "a tile must keep its name, such as N45E007.hgt"
                    : driver == "EHdr"  ? "it needs its .hdr beside it"
                    : driver == "SAGA"  ? "it needs its .sgrd beside it"
                                        : "save it again"));
  }

  [[nodiscard]] GdalFolder::Dataset open(const std::string& name, const GdalFormat& format) const {
    if (gdal_.GDALGetDriverByName(format.driver) == nullptr) {
      throw InputError(file_, fmt::format("needs GDAL's driver {}, which this GDAL lacks; convert "
                                          "it to GeoTIFF",
                                          format.driver));
    }
    GdalFolder::Dataset dataset = folder_.open(name, {format.driver});
    if (!dataset || gdal_.GDALGetRasterCount(dataset.get()) == 0) fail_damaged();
    return dataset;
  }

  [[nodiscard]] bool places_itself(const std::string& name) const {
    if (format_.name != "TIFF") return format_.name != "PNG";
    std::array<double, 6> transform{};
    return gdal_.GDALGetGeoTransform(open(name, format_).get(), transform.data()) == CE_None;
  }

  [[nodiscard]] std::string_view item(void* holder, const char* key, const char* domain) const {
    const char* value = gdal_.GDALGetMetadataItem(holder, key, domain);
    return value != nullptr ? value : "";
  }

  template <class Sample>
  std::vector<Sample> samples_of(GDALRasterBandH band) const {
    // The samples come in slices of about this many, so that a false size costs no memory.
    constexpr int kSlice = 1 << 20;
    const int step = std::max(kSlice / columns_, 1);
    std::vector<Sample> samples;
    samples.reserve(static_cast<std::size_t>(columns_) * rows_);
    for (int row = 0; row < rows_; row += step) {
      const int rows = std::min(step, rows_ - row);
      const std::size_t done = samples.size();
      samples.resize(done + static_cast<std::size_t>(columns_) * rows);
      if (gdal_.GDALRasterIO(band, GF_Read, 0, row, columns_, rows, &samples[done], columns_, rows,
                             sizeof(Sample) == 1 ? GDT_Byte : GDT_Float64, 0, 0) != CE_None)
        fail_damaged();
    }
    return samples;
  }

  /// A file with both a mask and a nodata value has the gaps of both.
  std::vector<double> values_of(GDALRasterBandH band) const {
    std::vector<double> values = samples_of<double>(band);
    int has_nodata = 0;
    const double nodata = gdal_.GDALGetRasterNoDataValue(band, &has_nodata);
    // Before version 3.7, GDAL gives signed bytes as unsigned ones.
    const bool wraps = item(band, "PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE";
    const bool is_float = gdal_.GDALGetRasterDataType(band) == GDT_Float32;
    const std::vector<std::uint8_t> mask =
        (gdal_.GDALGetMaskFlags(band) & (GMF_ALL_VALID | GMF_ALPHA)) != 0
            ? std::vector<std::uint8_t>()
            : samples_of<std::uint8_t>(gdal_.GDALGetMaskBand(band));
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (wraps && values[i] > INT8_MAX) values[i] -= UINT8_MAX + 1;
      if ((!mask.empty() && mask[i] == 0) ||
          (has_nodata != 0 && is_nodata(values[i], nodata, is_float)))
        values[i] = NAN;
    }
    return values;
  }

  /// GDAL clears a whole block before it finds that the data for it are not there.
  void check_size(GDALDatasetH dataset, std::size_t file_size) const {
    // Only a raster that is all one value packs more samples than this into a byte.
    constexpr double kMostSamplesPerByte = 1 << 14;
    // A block of more bytes than these may swell at most this many times, which LZW never does.
    constexpr double kSmallBlock = 1 << 25;
    constexpr double kMostSwelling = 1 << 12;
    check_raster_size(columns_, rows_, file_);
    GDALRasterBandH band = gdal_.GDALGetRasterBand(dataset, 1);
    int width = 0;
    int height = 0;
    gdal_.GDALGetBlockSize(band, &width, &height);
    const double block = 1.0 * width * height * gdal_.GDALGetRasterCount(dataset) *
                         gdal_.GDALGetDataTypeSizeBytes(gdal_.GDALGetRasterDataType(band));
    const auto size = static_cast<double>(file_size);
    const double stored =
        std::min(size, parse_number(item(band, "BLOCK_SIZE_0_0", "TIFF")).value_or(size));
    if (1.0 * columns_ * rows_ <= kMostSamplesPerByte * size &&
        block <= std::max(kSmallBlock, kMostSwelling * stored))
      return;
    throw InputError(
        file_, fmt::format("claims {} x {} samples, but has only {} bytes; save it again", columns_,
                           rows_, file_size));
  }

  void read_bands(GDALDatasetH dataset, std::size_t file_size) {
    // More bands than these are of no use, either as heights or as a picture.
    constexpr int kMostBands = 5;
    columns_ = gdal_.GDALGetRasterXSize(dataset);
    rows_ = gdal_.GDALGetRasterYSize(dataset);
    check_size(dataset, file_size);
    std::vector<GDALRasterBandH> bands;
    for (int k = 1; k <= gdal_.GDALGetRasterCount(dataset) && !image_.has_alpha; ++k) {
      GDALRasterBandH band = gdal_.GDALGetRasterBand(dataset, k);
      image_.has_alpha = k > 1 && gdal_.GDALGetRasterColorInterpretation(band) == GCI_AlphaBand;
      if (k <= kMostBands || image_.has_alpha) bands.push_back(band);
    }
    const GDALDataType type = gdal_.GDALGetRasterDataType(bands[0]);
    if (gdal_.GDALDataTypeIsComplex(type) != 0)
      throw InputError(file_, "holds complex numbers; save the part that is a height");
    NumberArray& array = image_.array;
    array.shape = {static_cast<std::size_t>(rows_), static_cast<std::size_t>(columns_),
                   bands.size()};
    array.type = {gdal_.GDALDataTypeIsFloating(type) != 0 ? 'f'
                  : gdal_.GDALDataTypeIsSigned(type) != 0 ? 'i'
                                                          : 'u',
                  static_cast<std::size_t>(gdal_.GDALGetDataTypeSizeBytes(type))};
    const std::size_t count = array.shape[0] * array.shape[1];
    require_memory(static_cast<double>(sizeof(double) * count * bands.size()), file_.string());
    if (bands.size() == 1) array.values = values_of(bands[0]);
    for (std::size_t k = 0; bands.size() > 1 && k < bands.size(); ++k) {
      const std::vector<double> values = values_of(bands[k]);
      array.values.resize(count * bands.size());
      for (std::size_t i = 0; i < count; ++i) array.values[i * bands.size() + k] = values[i];
    }
    read_meaning(dataset, bands[0]);
  }

  void read_meaning(GDALDatasetH dataset, GDALRasterBandH band) {
    if (const double scale = gdal_.GDALGetRasterScale(band, nullptr); scale != 1)
      image_.metadata.scale = scale;
    if (const double offset = gdal_.GDALGetRasterOffset(band, nullptr); offset != 0)
      image_.metadata.offset = offset;
    if (const auto bits = parse_integer(item(band, "NBITS", "IMAGE_STRUCTURE")))
      image_.bits = static_cast<int>(*bits);
    image_.is_white_zero = item(dataset, "MINISWHITE", "IMAGE_STRUCTURE") == "YES";
    std::string& profile = image_.colour_profile;
    profile = item(dataset, "SOURCE_ICC_PROFILE", "COLOR_PROFILE");
    profile.resize(gdal_.CPLBase64DecodeInPlace(reinterpret_cast<GByte*>(profile.data())));
    GDALColorTableH table = gdal_.GDALGetRasterColorTable(band);
    for (int k = 0; table != nullptr && k < gdal_.GDALGetColorEntryCount(table); ++k) {
      const GDALColorEntry& c = *gdal_.GDALGetColorEntry(table, k);
      image_.palette.push_back({1.0 * c.c1, 1.0 * c.c2, 1.0 * c.c3, 1.0 * c.c4});
    }
    image_.has_pages = !item(dataset, "SUBDATASET_2_NAME", "SUBDATASETS").empty();
    image_.height_unit = gdal_.GDALGetRasterUnitType(band);
  }

  /// GDAL would open a mask file with any driver, so it gets a name that GDAL does not look for.
  void read_mask_file(const std::filesystem::path& file) {
    folder_.put("mask", read_bytes(file));
    const GdalFolder::Dataset dataset = folder_.open("mask", {"GTiff"});
    if (!dataset || gdal_.GDALGetRasterXSize(dataset.get()) != columns_ ||
        gdal_.GDALGetRasterYSize(dataset.get()) != rows_)
      throw InputError(file, "is no TIFF of its raster's size; save it again, or move it away");
    const auto mask = samples_of<std::uint8_t>(gdal_.GDALGetRasterBand(dataset.get(), 1));
    for (std::size_t i = 0; i < image_.array.values.size(); ++i) {
      if (mask[i / image_.array.shape[2]] == 0) image_.array.values[i] = NAN;
    }
  }

  /// Returns the micrometres of a pixel by a TIFF's resolution, unless that is one for print.
  [[nodiscard]] double micrometres_of(GDALDatasetH dataset, const char* tag) const {
    // Printers stop at the first number of dots per inch, and scanners go on in steps to the
    // second.
    constexpr double kFinestPrint = 5080;
    constexpr double kFinestScan = 19200;
    constexpr double kScanStep = 800;
    const std::string_view unit = item(dataset, "TIFFTAG_RESOLUTIONUNIT", "");
    const double length = unit.starts_with('3') ? 10000 : unit.starts_with('2') ? 25400 : NAN;
    const double size = length / parse_number(item(dataset, tag, "")).value_or(NAN);
    const double dpi = std::round(25400 / size);
    return dpi < kFinestPrint || (dpi <= kFinestScan && std::fmod(dpi, kScanStep) == 0) ? NAN
                                                                                        : size;
  }

  /// ImageJ names a unit in the description, and gives the pixels in it as the TIFF's resolution.
  /// OME states their size in the description, in micrometres unless it names another unit.
  void read_pixel_size(GDALDatasetH dataset) {
    const std::string description =
        std::string(item(dataset, "TIFFTAG_IMAGEDESCRIPTION", "")) + '\n';
    const auto after = [&](std::string_view key, char end) {
      const std::size_t at = description.find(key);
      if (at == std::string::npos) return std::string();
      return description.substr(at + key.size(),
                                description.find(end, at + key.size()) - at - key.size());
    };
    // The tag holds only ASCII, so the sign for micro is escaped.
    const auto unescaped = [](std::string_view unit) {
      return std::string(
          lowered(unit) == "\\u00b5m" || unit == "&#181;m" || unit == "\xB5m" ? "um" : unit);
    };
    const auto number = [](std::string_view text) { return parse_number(text).value_or(NAN); };
    Point size{number(after(" PhysicalSizeX=\"", '"')), number(after(" PhysicalSizeY=\"", '"'))};
    std::string unit = after(" PhysicalSizeXUnit=\"", '"');
    if (description.starts_with("ImageJ=")) {
      // The values' unit is often no length, as "Gray Value". Function 0 is a straight line.
      if (const std::string values = unescaped(trimmed(after("\nvunit=", '\n')));
          metres_in(values)) {
        const std::string function = after("\ncf=", '\n');
        image_.height_unit = number(function) > 0 ? "nonlinear " + values : values;
        if (function == "0") {
          image_.metadata.offset = parse_number(after("\nc0=", '\n'));
          image_.metadata.scale = parse_number(after("\nc1=", '\n'));
        }
      }
      size = {1 / number(item(dataset, "TIFFTAG_XRESOLUTION", "")),
              1 / number(item(dataset, "TIFFTAG_YRESOLUTION", ""))};
      unit = trimmed(after("\nunit=", '\n'));
      if (unit.empty() || unit.starts_with("pixel")) return;
    } else if (std::isnan(size.x)) {
      size = {micrometres_of(dataset, "TIFFTAG_XRESOLUTION"),
              micrometres_of(dataset, "TIFFTAG_YRESOLUTION")};
    }
    if (!(size.x > 0 && size.y > 0 && is_finite(size.x + size.y))) return;
    image_.pixel_size = size;
    image_.pixel_unit = unit.empty() ? "um" : unescaped(unit);
  }

  void read_place(GDALDatasetH dataset) {
    std::array<double, 6> transform{};
    // Some drivers give the identity for a file that states nothing.
    if (gdal_.GDALGetGeoTransform(dataset, transform.data()) != CE_None ||
        transform == std::array<double, 6>{0, 1, 0, 0, 0, 1}) {
      image_.has_control_points = gdal_.GDALGetGCPCount(dataset) > 0;
      read_pixel_size(dataset);
      return;
    }
    image_.transform = transform;
    OGRSpatialReferenceH system = gdal_.GDALGetSpatialRef(dataset);
    if (system == nullptr) return;
    // A place that has no longitude and latitude is no damage, so that complaint is kept apart.
    const GdalFolder apart(file_);
    if (!has_system_tables(gdal_)) {
      throw InputError(file_,
                       "has a coordinate system, but PROJ cannot read its proj.db; unset PROJ_DATA "
                       "and PROJ_LIB, or point them to that file's folder");
    }
    take_system(
        gdal_, system,
        {transform[0] + transform[1] * columns_ / 2, transform[3] + transform[5] * rows_ / 2},
        image_);
  }

  const GdalFormat& format_;
  const std::filesystem::path& file_;
  GdalFolder folder_;
  const Gdal& gdal_;
  GdalImage image_;
  int columns_ = 0;
  int rows_ = 0;
};

}  // namespace

GdalImage read_with_gdal(const GdalFormat& format, std::string_view bytes,
                         const std::filesystem::path& file) {
  return GdalReader(format, file).read(bytes);
}

}  // namespace bumpfit
