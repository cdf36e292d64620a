// Builds a spec's `place` into its field.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// The domain is that of the new mesh. The detail's file must hold its data. Throws InputError.
void place_field(Spec& spec, const Domain& domain, Notes& notes);

/// A design that has moved no longer lies on its targets, so `apply` leaves its losses out.
void drop_losses(Spec& spec, Notes& notes);

}  // namespace bumpfit
