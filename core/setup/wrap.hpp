// From mesh.wrap to the faces that move and their chart.
#pragma once

#include "core/geometry/wrap.hpp"
#include "core/setup/spec.hpp"

namespace bumpfit {

/// This says why a mesh's top, with walls down to a base, is not watertight.
inline constexpr const char* kTopIsNoHeightField =
    R"(export.solid: the mesh's top folds over or touches itself, as seen along mesh.up, so a part with a flat base would not be watertight; check "up", or set mesh.wrap to keep the mesh's own shape)";

/// Returns the entry that a wrapped job needs, if its losses would bend the part out of shape.
std::optional<LossSpec> restraint_for(const Spec& spec, Notes& notes);

/// Returns the keys with a cylinder's axis fitted to the marked faces, unless they give it, and
/// with `up` settled by it. Throws InputError.
MeshSpec with_axis(MeshSpec keys, const std::string& config_name, const Mesh& part,
                   const std::vector<bool>& faces, Notes& notes);

/// The axis must be resolved.
Cylinder cylinder_of(const MeshSpec& keys);

/// Throws InputError if the job would flatten a curved or a closed part for want of a wrap.
/// `faces` marks those that move.
void require_wrap(const Spec& spec, bool fits, const Mesh& part, const std::vector<bool>& faces);

/// `faces` marks those that move, and has some. Throws InputError.
Wrap make_wrap(const Spec& spec, Mesh part, const std::vector<bool>& faces, Notes& notes);

}  // namespace bumpfit
