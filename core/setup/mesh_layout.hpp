// From a spec's mesh keys to the mesh, and to the part of it that moves.
#pragma once

#include "core/geometry/domain.hpp"
#include "core/setup/design.hpp"

namespace bumpfit {

struct MeshLayout {
  Mesh mesh;  ///< A generated rectangle has no faces if nothing before the export needs them.
  Domain domain;
  std::vector<Point> points;           ///< They are given from the middle of the domain's box.
  std::vector<Triangle> triangles;     ///< These are the domain's.
  std::shared_ptr<const Wrap> wrap{};  ///< With one, the rest is about its chart.
};

/// Takes the mesh out of the spec or makes it, finds its axis and its moving part, and refines it.
/// Whatever the spec left open is written back into it. Throws InputError.
MeshLayout lay_out_mesh(Spec& spec, Purpose purpose, Notes& notes);

}  // namespace bumpfit
