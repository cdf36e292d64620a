// Builds a spec's `place` into its field.
#pragma once

#include "core/design/design.hpp"

namespace bumpfit {

/// `box` is the mesh's. The detail's file must hold its data. Throws InputError.
void place_field(Spec& spec, const Box& box, Notes& notes);

/// A design that has moved no longer lies on its targets, so `apply` leaves its losses out.
void drop_losses(Spec& spec, Notes& notes);

}  // namespace bumpfit
