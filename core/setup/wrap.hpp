// From mesh.wrap to the faces that move and their chart.
#pragma once

#include "core/geometry/wrap.hpp"
#include "core/setup/spec.hpp"

namespace bumpfit {

/// Throws InputError if the spec asks for something that a wrap cannot do.
void check_wrap_keys(const Spec& spec);

/// Adds an anchor to a wrapped job whose losses would otherwise bend the part out of shape.
void anchor_wrap(Spec& spec, Notes& notes);

/// Fits a cylinder's axis to the marked faces unless the keys give it, and settles mesh.up by it.
/// Throws InputError.
void resolve_axis(Spec& spec, const Mesh& part, const std::vector<bool>& faces, Notes& notes);

/// The axis must be resolved.
Cylinder cylinder_of(const MeshSpec& keys);

/// Throws InputError if the job would flatten a curved or a closed part for want of a wrap.
/// `faces` marks those that move.
void require_wrap(const Spec& spec, bool fits, const Mesh& part, const std::vector<bool>& faces);

/// `faces` marks those that move, and has some. Throws InputError.
Wrap make_wrap(const Spec& spec, Mesh part, const std::vector<bool>& faces, Notes& notes);

}  // namespace bumpfit
