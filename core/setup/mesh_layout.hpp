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

/// Settles whatever the keys of the mesh leave open. These two throw InputError.
Spec with_chosen_mesh(Spec spec, Notes& notes);

/// Finds the part that moves, and refines it. `data` is that of the chosen mesh's file.
MeshLayout lay_out_mesh(const Spec& spec, decltype(Input::data) data, Purpose purpose,
                        Notes& notes);

}  // namespace bumpfit
