#include "core/io/mesh/mesh_file.hpp"

#include <fmt/format.h>

#include "core/base/names.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/unread_formats.hpp"
#include "core/io/mesh/point_list.hpp"

namespace bumpfit {
namespace {

std::optional<std::string_view> unread_mesh_format(std::string_view extension) {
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
  for (const auto& [ending, name] : kUnreadMeshes) {
    if (ending == extension) return name;
  }
  return std::nullopt;
}

}  // namespace

bool is_mesh_file(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  return extension == ".obj" || extension == ".stl" || extension == ".ply" || extension == ".3mf" ||
         unread_mesh_format(extension) || is_point_list(file);
}

Mesh read_mesh(const std::filesystem::path& file, Notes& notes, std::optional<char> decimal_mark) {
  const std::string extension = extension_of(file);
  if (extension == ".stl") return read_stl(file);
  if (extension == ".ply") return read_ply(file, notes);
  if (extension == ".3mf") return read_3mf(file);
  if (is_point_list(file)) return read_point_list(file, notes, decimal_mark);
  std::optional<std::string_view> name = unread_format(first_bytes(file));
  if (!name) name = unread_mesh_format(extension);
  if (!name) return read_obj(file);
  throw InputError(
      file,
      fmt::format("is {}, and is not read as a mesh; export it as OBJ, STL, PLY or 3MF", *name));
}

}  // namespace bumpfit
