#pragma once

#include <vector>

#include "core/geometry/mesh.hpp"
#include "core/io/files/output_file.hpp"

namespace bumpfit {

/// A mesh from an OBJ is written by editing its source, so that comments, names, materials,
/// colours and every digit that did not change stay as they were. What changes is the height of
/// the `moved` vertices, the normals, and what refinement added. Heights keep all their bits.
void write_obj(const Mesh& mesh, const std::vector<bool>& moved, Axis up, OutputFile& out);

}  // namespace bumpfit
