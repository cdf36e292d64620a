#include "core/io/mesh/mesh_file.hpp"

#include "core/io/files/input_file.hpp"
#include "core/io/mesh/point_list.hpp"

namespace bumpfit {

bool is_mesh_file(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  return extension == ".obj" || extension == ".stl" || extension == ".ply" || is_point_list(file);
}

Mesh read_mesh(const std::filesystem::path& file, Notes& notes, std::optional<char> decimal_mark) {
  const std::string extension = extension_of(file);
  if (extension == ".stl") return read_stl(file);
  if (extension == ".ply") return read_ply(file, notes);
  return is_point_list(file) ? read_point_list(file, notes, decimal_mark) : read_obj(file);
}

}  // namespace bumpfit
