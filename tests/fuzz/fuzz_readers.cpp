// libFuzzer's entry to every reader. BUMPFIT_FUZZ_READER names one, and BUMPFIT_FUZZ_FOLDER a
// scratch folder. A reader may throw InputError, and nothing else.
#include <xxhash.h>
#include <zip.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "core/geometry/mesh_operations.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/export/checkpoint_file.hpp"
#include "core/io/files/binary.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/photometry/photometry_file.hpp"
#include "core/io/raster/raster_file.hpp"

namespace {

using namespace bumpfit;
namespace fs = std::filesystem;

std::string setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets it
  if (value == nullptr) throw std::invalid_argument(std::string(name) + " is not set");
  return value;
}

void mesh(const fs::path& file) {
  Notes notes;
  Mesh read = read_mesh(file, notes);
  if (std::ranges::any_of(read.corners, [&](Index k) { return k >= read.positions.size(); }))
    std::abort();
  triangles_of(read, std::vector(read.face_count(), true));
  relink_materials(read, file, file.parent_path(), notes);
}

void raster(const fs::path& file) {
  Notes notes;
  const Raster read = read_raster(file, {}, notes);
  if (read.values.size() != read.columns * read.rows) std::abort();
}

void scan(const fs::path& file) { is_mesh_file(file) ? mesh(file) : raster(file); }

/// Almost no mutation of an archive gets past its CRCs, so the input is the members, between
/// zeros: main.xml, the bits of the valid points, and the points.
void pack_x3p(std::string_view bytes, const fs::path& file) {
  zip_t* archive = zip_open(file.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const std::string_view name : {"main.xml", "v", "d"}) {
    const std::string_view member = name == "d" ? bytes : bytes.substr(0, bytes.find('\0'));
    bytes.remove_prefix(std::min(member.size() + 1, bytes.size()));
    zip_source_t* source = zip_source_buffer(archive, member.data(), member.size(), 0);
    const zip_int64_t index = zip_file_add(archive, std::string(name).c_str(), source, 0);
    zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  }
  if (zip_close(archive) != 0) std::abort();
}

void table(const fs::path& file) {
  const Photometry read = read_photometry(file);
  if (read.candela.size() != read.polar.size() * read.planes.size() ||
      !is_finite(read.at({40, 360})))
    std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::map<std::string, void (*)(const fs::path&)> readers = {
      {"obj", mesh},
      {"stl", mesh},
      {"ply", mesh},
      {"3mf", mesh},
      {"xyz", mesh},
      {"csv", raster},
      {"asc", raster},
      {"grd", raster},
      {"npy", raster},
      {"npz", raster},
      {"x3p", scan},
      {"sdf", raster},
      {"ies", table},
      {"ldt", table},

      {"centers", [](const fs::path& file) { read_centers(file, {}); }},
      {"picture", [](const fs::path& file) { light_of(read_picture(file), 8, false); }},
      {"json", [](const fs::path& file) { read_config(file); }},
      {"checkpoint", [](const fs::path& file) { read_checkpoint(file, [](int) { return 0; }); }}};
  static const std::string reader = setting("BUMPFIT_FUZZ_READER");
  static const fs::path file = fs::path(setting("BUMPFIT_FUZZ_FOLDER")) / ("input." + reader);
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  // A config could name any file, so those that might are left out.
  if (reader == "json" && bytes.find("file") != std::string_view::npos) return 0;
  if (reader == "x3p" && !bytes.starts_with("PK")) {
    pack_x3p(bytes, file);
  } else {
    std::ofstream out(file, std::ios::binary);
    // No mutation would get past the checksum.
    if (reader == "checkpoint")
      out << "bumpfit checkpoint 2\n"
          << bytes_of(std::uint64_t{0})
          << bytes_of(XXH3_64bits_withSeed(bytes.data(), bytes.size(), 1));
    out << bytes;
  }
  try {
    readers.at(reader)(file);
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
