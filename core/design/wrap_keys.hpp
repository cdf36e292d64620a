// From mesh.wrap to the faces that move and their chart.
#pragma once

#include "core/design/spec.hpp"
#include "core/geometry/wrap.hpp"

namespace bumpfit {

/// Throws InputError if the spec asks for something that a wrap cannot do.
void check_wrap_keys(const Spec& spec);

/// Adds an anchor to a wrapped job whose losses would otherwise bend the part out of shape.
void anchor_wrap(Spec& spec, Notes& notes);

/// mesh.up must be known.
Cylinder cylinder_of(const MeshSpec& keys, const Mesh& part);

/// `faces` marks those that move, and has some. Throws InputError.
Wrap make_wrap(const Spec& spec, Mesh part, const std::vector<bool>& faces, Notes& notes);

}  // namespace bumpfit
