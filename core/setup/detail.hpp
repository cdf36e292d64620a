// From a spec's `field.detail` to the lattice and its amplitudes.
#pragma once

#include "core/geometry/domain.hpp"
#include "core/setup/spec.hpp"

namespace bumpfit {

/// Returns a lattice that does not exist if the spec has no detail. Throws InputError.
DetailLattice detail_lattice(const Spec& spec, const Domain& domain, bool fits, Notes& notes);

/// Returns the amplitudes that the spec gives, or none.
std::vector<double> given_detail(const FieldSpec& field);

/// Returns amplitudes as a file holds them, with the first row at the largest y.
Raster detail_raster(const DetailLattice& lattice, const std::vector<double>& amplitudes);

}  // namespace bumpfit
