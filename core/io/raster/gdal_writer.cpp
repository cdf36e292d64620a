#include <cmath>
#include <stdexcept>

#include "core/base/unit_names.hpp"
#include "core/io/raster/gdal_library.hpp"

namespace bumpfit {

void require_gdal(const std::string& name) { const GdalFolder probe(name); }

std::string encode_tiff(const Raster& raster) {
  const GdalFolder folder("a TIFF");
  const Gdal& gdal = folder.gdal;
  const std::string path = folder.path("raster.tif");
  const auto columns = static_cast<int>(raster.columns);
  const auto rows = static_cast<int>(raster.rows);
  GdalFolder::Dataset dataset(gdal.GDALCreate(gdal.GDALGetDriverByName("GTiff"), path.c_str(),
                                              columns, rows, 1, GDT_Float32, nullptr),
                              gdal.GDALClose);
  bool is_written = false;
  if (dataset) {
    const MapFrame& frame = raster.metadata.frame;
    const auto [origin, spacing] = frame.to_map(raster.placement.value());
    std::array transform = {origin.x - spacing.x / 2,
                            spacing.x,
                            0.0,
                            origin.y + (rows - 0.5) * spacing.y,
                            0.0,
                            -spacing.y};
    gdal.GDALSetGeoTransform(dataset.get(), transform.data());
    if (!frame.system.empty()) gdal.GDALSetProjection(dataset.get(), frame.system.c_str());
    GDALRasterBandH band = gdal.GDALGetRasterBand(dataset.get(), 1);
    gdal.GDALSetRasterNoDataValue(band, NAN);
    if (frame.metres)
      gdal.GDALSetRasterUnitType(band, std::string(nearest_symbol(*frame.metres)).c_str());
    is_written = gdal.GDALRasterIO(band, GF_Write, 0, 0, columns, rows,
                                   const_cast<double*>(raster.values.data()), columns, rows,
                                   GDT_Float64, 0, 0) == CE_None;
  }
  dataset.reset();
  vsi_l_offset size = 0;
  const GByte* bytes = gdal.VSIGetMemFileBuffer(path.c_str(), &size, 0);
  if (!is_written || bytes == nullptr || !folder.failure().empty())
    throw std::runtime_error("cannot encode a TIFF: " + folder.failure());
  return {bytes, bytes + size};
}

}  // namespace bumpfit
