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
  bool covers_nothing = false;         ///< No upward face had to be left out as hidden.
};

/// A spec's mesh, and its keys with whatever they left open settled.
struct ChosenMesh {
  MeshSpec keys;
  Mode mode;
  Mesh mesh{};  ///< A grid is not made yet.
};

/// `data` is that of the spec's mesh file, if it has one. These two throw InputError.
ChosenMesh choose_mesh(const Spec& spec, decltype(Input::data) data, Notes& notes);

/// Finds the part that moves, and refines it. The spec must have the chosen keys.
MeshLayout lay_out_mesh(const Spec& spec, Mesh mesh, Purpose purpose, Notes& notes);

}  // namespace bumpfit
