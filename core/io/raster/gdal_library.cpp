#include "core/io/raster/gdal_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <optional>

#include "core/base/errors.hpp"
#include "core/base/text.hpp"

namespace bumpfit {
namespace {

/// Left to itself, GDAL reads the numbers of a text grid as floats, and fills in a JPEG that is cut
/// off.
constexpr std::array<std::array<const char*, 2>, 3> kGdalOptions = {
    {{"AAIGRID_DATATYPE", "Float64"},
     {"GRASSASCIIGRID_DATATYPE", "Float64"},
     {"GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE"}}};

void* open_gdal_library() {
  // Nothing in the program sets this variable, and only the user can.
  // NOLINTNEXTLINE(concurrency-mt-unsafe, clang-analyzer-optin.taint.GenericTaint)
  if (const char* chosen = std::getenv("BUMPFIT_GDAL")) return dlopen(chosen, RTLD_LAZY);
  const std::filesystem::path built_with = BUMPFIT_GDAL_LIBRARY;
  for (const std::filesystem::path& name : {built_with, built_with.filename(), {"libgdal.so"}}) {
    if (void* library = dlopen(name.c_str(), RTLD_LAZY)) return library;
  }
  return nullptr;
}

/// A wheel has the tables of coordinate systems in a folder beside its GDAL. They must come before
/// those that the environment names, which may be for another release. It has no library for the
/// network, from which PROJ_NETWORK would fetch more.
void use_own_tables(const Gdal& gdal) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(gdal.GDALOpenEx), &library);
  const auto folder = std::filesystem::path(library.dli_fname).replace_filename("gdal-tables");
  if (!is_directory(folder)) return;
  const std::array<const char*, 2> paths = {folder.c_str(), nullptr};
  gdal.OSRSetPROJSearchPaths(paths.data());
  gdal.OSRSetPROJEnableNetwork(0);
  gdal.CPLSetConfigOption("GDAL_DATA", folder.c_str());
}

std::optional<Gdal> load_gdal() {
  void* library = open_gdal_library();
  if (library == nullptr) return std::nullopt;
  Gdal gdal;
  bool is_whole = true;
  const auto find = [&]<class Function>(Function& function, const std::string& name) {
    function = reinterpret_cast<Function>(dlsym(library, name.c_str()));
    return function != nullptr;
  };
#define BUMPFIT_FIND(name) is_whole &= find(gdal.name, #name);
  BUMPFIT_GDAL_FUNCTIONS(BUMPFIT_FIND)
#undef BUMPFIT_FIND
  if (!is_whole) return std::nullopt;
  use_own_tables(gdal);
  // Registering all drivers would take longer, and would add those that open what a file names.
  for (const GdalFormat& format : kGdalFormats) {
    if (void (*add)() = nullptr; find(add, fmt::format("GDALRegister_{}", format.driver))) add();
  }
  return gdal;
}

const Gdal& loaded_gdal(const std::filesystem::path& file) {
  static const std::optional<Gdal> gdal = load_gdal();
  if (gdal) return *gdal;
  throw InputError(file,
                   "needs the GDAL library, which could not be loaded; install it (libgdal-dev on "
                   "Debian, libgdal-core with conda), or set BUMPFIT_GDAL to its libgdal.so");
}

}  // namespace

GdalFolder::GdalFolder(const std::filesystem::path& file) : gdal(loaded_gdal(file)), file_(file) {
  static std::atomic<unsigned> count = 0;
  root_ = fmt::format("/vsimem/bumpfit-{}-{}/", fmt::ptr(&count), count++);
  gdal.CPLPushErrorHandlerEx(on_message, this);
  for (const auto& [key, value] : kGdalOptions) gdal.CPLSetThreadLocalConfigOption(key, value);
  gdal.VSIMkdir(root_.c_str(), S_IRWXU);
}

GdalFolder::~GdalFolder() {
  gdal.VSIRmdirRecursive(root_.c_str());
  for (const auto& [key, value] : kGdalOptions) gdal.CPLSetThreadLocalConfigOption(key, nullptr);
  gdal.CPLPopErrorHandler();
}

void GdalFolder::put(const std::string& name, std::string_view bytes) const {
  const std::unique_ptr<VSILFILE, decltype(gdal.VSIFCloseL)> out(
      gdal.VSIFOpenL(path(name).c_str(), "wb"), gdal.VSIFCloseL);
  if (!out || gdal.VSIFWriteL(bytes.data(), 1, bytes.size(), out.get()) != bytes.size())
    throw std::bad_alloc();
}

GdalFolder::Dataset GdalFolder::open(const std::string& name,
                                     std::vector<const char*> drivers) const {
  drivers.push_back(nullptr);
  Dataset dataset(gdal.GDALOpenEx(path(name).c_str(), GDAL_OF_RASTER | GDAL_OF_INTERNAL,
                                  drivers.data(), nullptr, nullptr),
                  gdal.GDALClose);
  // GDAL would open that file as soon as it was asked for a mask.
  if (dataset && gdal.GDALGetMetadataItem(dataset.get(), "OVERVIEW_FILE", "OVERVIEWS") != nullptr) {
    throw InputError(file_,
                     "names another file as its OVERVIEW_FILE, and a raster may not do that; "
                     "remove the item from its metadata");
  }
  return dataset;
}

void GdalFolder::on_message(CPLErr level, CPLErrorNum, const char* message) {
  auto& self = *static_cast<GdalFolder*>(loaded_gdal({}).CPLGetErrorHandlerUserData());
  std::string text = message;
  // libtiff only warns when the tags that place a raster were cut off. PROJ's failures concern its
  // own installation, and not the file.
  const bool is_failure =
      level >= CE_Failure ? !text.starts_with("PROJ:") : text.find("IO error") != std::string::npos;
  if (!is_failure || !self.failure_.empty()) return;
  for (std::size_t at = 0; (at = text.find(self.root_)) != std::string::npos;)
    text.erase(at, self.root_.size());
  self.failure_ = plain_text(text);
}

}  // namespace bumpfit
