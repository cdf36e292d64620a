// The steps of prepare() that no other layer takes. Each throws InputError for a bad spec.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// Throws std::runtime_error, which names the key that costs the most, if the job would not fit
/// into memory. `size` is that of the mesh's plane.
void require_room(const Spec& spec, Purpose purpose, double vertices, Point size);

/// Builds `place` into the field. The domain is that of the new mesh.
Spec with_placed_field(Spec spec, const Domain& domain, Notes& notes);
/// A design that has moved no longer lies on its targets, so `apply` leaves its losses out.
Spec without_losses(Spec spec, Notes& notes);

/// Returns a lattice that does not exist if the spec has no detail.
DetailLattice detail_lattice(const Spec& spec, const Domain& domain, bool fits, Notes& notes);
/// Returns the amplitudes that the spec gives, or none.
std::vector<double> given_detail(const FieldSpec& field);
/// Returns amplitudes as a file holds them, with the first row at the largest y.
Raster detail_raster(const DetailLattice& lattice, const std::vector<double>& amplitudes);

/// Returns the spec's field, inside its bounds, with whatever it leaves open chosen from the data.
/// Only a fit also chooses the plane. The design must have its losses.
Field start_field(const Design& design, std::vector<double> detail, Notes& notes);
/// Gives each cap that has a focal length its amplitude, and makes it keep its curvature. A
/// positive one gathers light: a cap on a lens, or a dimple in a mirror.
void focus_caps(const Design& design, Field& field);
/// Returns the message about a cap that is_too_steep().
std::string why_too_steep(const Bump& cap);

}  // namespace bumpfit
