// Builds a spec's `place` into its field.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

struct PlacedField {
  FieldSpec field;
  std::vector<BumpSpec> bumps;
};

/// The domain is that of the new mesh. The detail's file must hold its data. Throws InputError.
PlacedField placed_field(const Spec& spec, const Domain& domain, Notes& notes);

/// A design that has moved no longer lies on its targets, so `apply` leaves its losses out.
Spec without_losses(Spec spec, Notes& notes);

}  // namespace bumpfit
