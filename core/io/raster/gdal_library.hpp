// GDAL takes longer to load than a small job takes to run, so it is loaded at its first use.
// Only a build that has its headers includes this file.
#pragma once

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <gdal.h>
#include <ogr_srs_api.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/io/raster/gdal_formats.hpp"

namespace bumpfit {

// clang-format off
#define BUMPFIT_GDAL_FUNCTIONS(X) \
  X(CPLBase64DecodeInPlace) X(CPLSetConfigOption) X(GDALGetBlockSize) X(OSRSetPROJSearchPaths) \
  X(CPLGetErrorHandlerUserData) X(CPLPopErrorHandler) X(CPLPushErrorHandlerEx) \
  X(CPLSetThreadLocalConfigOption) X(GDALClose) X(GDALCreate) X(GDALGetColorEntry) \
  X(GDALGetColorEntryCount) X(GDALGetDataTypeSizeBytes) X(GDALGetDriverByName) X(GDALGetGCPCount) \
  X(GDALGetGeoTransform) X(GDALGetMaskBand) X(GDALGetMaskFlags) X(GDALGetMetadataItem) \
  X(GDALGetRasterBand) X(GDALGetRasterColorInterpretation) X(GDALGetRasterColorTable) \
  X(GDALGetRasterCount) X(GDALGetRasterDataType) X(GDALGetRasterNoDataValue) \
  X(GDALGetRasterOffset) X(GDALGetRasterScale) X(GDALGetRasterUnitType) X(GDALGetRasterXSize) \
  X(GDALGetRasterYSize) X(GDALGetSpatialRef) X(GDALDataTypeIsComplex) X(GDALDataTypeIsFloating) \
  X(GDALDataTypeIsSigned) X(GDALOpenEx) X(GDALRasterIO) X(GDALSetGeoTransform) \
  X(GDALSetProjection) X(GDALSetRasterNoDataValue) X(OSRExportToWktEx) X(OSRGetAngularUnits) \
  X(OSRGetLinearUnits) X(OSRGetSemiMajor) X(OSRGetSemiMinor) X(OSRIsGeographic) X(VSIFCloseL) \
  X(VSIFOpenL) X(VSIFWriteL) X(VSIFree) X(VSIGetMemFileBuffer) X(VSIMkdir) X(VSIRmdirRecursive) \
  X(GDALSetRasterUnitType) X(OCTDestroyCoordinateTransformation) X(OCTNewCoordinateTransformation) \
  X(OCTTransform) X(OSRCloneGeogCS) X(OSRDemoteTo2D) X(OSRIsProjected) X(OSRIsSameEx) \
  X(OSRNewSpatialReference) X(OSRRelease) X(OSRSetAxisMappingStrategy) \
  X(OSRSetPROJEnableNetwork) X(OSRImportFromEPSG)
// clang-format on

/// Each member points to GDAL's function of the same name.
struct Gdal {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declared name cannot have them
#define BUMPFIT_MEMBER(name) decltype(&::name) name = nullptr;
  BUMPFIT_GDAL_FUNCTIONS(BUMPFIT_MEMBER)
#undef BUMPFIT_MEMBER
};

/// A private folder in GDAL's memory. GDAL is shown only what is put here, and so never follows a
/// name to the disk or the network. While this lives, it collects what GDAL says on its thread.
class GdalFolder {
 public:
  using Dataset = std::unique_ptr<void, decltype(&::GDALClose)>;

  /// `file` is the one that messages name. Throws InputError if GDAL is not installed.
  explicit GdalFolder(const std::filesystem::path& file);
  GdalFolder(const GdalFolder&) = delete;
  GdalFolder& operator=(const GdalFolder&) = delete;
  ~GdalFolder();

  [[nodiscard]] std::string path(const std::string& name) const { return root_ + name; }
  void put(const std::string& name, std::string_view bytes) const;
  /// Returns null unless one of these drivers reads it. Throws InputError if it names another file.
  [[nodiscard]] Dataset open(const std::string& name, std::vector<const char*> drivers) const;
  /// Returns GDAL's first complaint of a failure or of lost data, or nothing.
  [[nodiscard]] const std::string& failure() const { return failure_; }

  const Gdal& gdal;

 private:
  static void on_message(CPLErr level, CPLErrorNum, const char* message);

  std::filesystem::path file_;
  std::string root_, failure_;
};

/// Without PROJ's database GDAL guesses a map's unit and projection, and says nothing.
bool has_system_tables(const Gdal& gdal);

/// Gives the image the system, its unit, and its scale on the ground at this point of the map.
void take_system(const Gdal& gdal, OGRSpatialReferenceH system, Point middle, GdalImage& image);

}  // namespace bumpfit
