#include "core/io/mesh/mesh_file.hpp"

#include <fmt/format.h>

#include "core/base/names.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/unread_formats.hpp"

namespace bumpfit {
namespace {

constexpr Names<std::string_view, 10> kUnreadMeshes = {{{".glb", "a GLB (binary glTF) file"},
                                                        {".gltf", "a glTF file"},
                                                        {".step", "a STEP file"},
                                                        {".stp", "a STEP file"},
                                                        {".iges", "an IGES file"},
                                                        {".igs", "an IGES file"},
                                                        {".off", "an OFF file"},
                                                        {".fbx", "an FBX file"},
                                                        {".dae", "a COLLADA file"},
                                                        {".amf", "an AMF file"}}};

}  // namespace

bool is_mesh_file(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  return extension == ".obj" || extension == ".stl" || extension == ".ply" || extension == ".3mf" ||
         value_in(kUnreadMeshes, extension) || is_point_list(file);
}

Mesh read_mesh(const std::filesystem::path& file, Notes& notes) {
  const std::string extension = extension_of(file);
  if (extension == ".stl") return read_stl(file);
  if (extension == ".ply") return read_ply(file, notes);
  if (extension == ".3mf") return read_3mf(file);
  if (is_point_list(file)) return read_point_list(file, notes, {});
  constexpr const char* kCure = "export it as OBJ, STL, PLY or 3MF";
  refuse_unread_format(file, kCure);
  if (const auto name = value_in(kUnreadMeshes, extension))
    throw InputError(file, fmt::format("is {}, and is not read; {}", *name, kCure));
  return read_obj(file);
}

}  // namespace bumpfit
