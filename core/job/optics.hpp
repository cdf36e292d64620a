// The light, the screen and the underside of a caustic, and whether they can work together.
#pragma once

#include <span>

#include "core/job/job.hpp"

namespace bumpfit {

/// Null if there is none.
const CausticScene* first_caustic(const Job& job);

/// Fills in all of the scene but its picture. Throws InputError.
void set_up_optics(const Job& job, std::size_t index, CausticScene& scene, Notes& notes);

/// Refuses a lens whose underside is not flat, or warns if only a chamfer's worth of it is not.
void check_underside(const Mesh& solid, Axis up, const std::filesystem::path& file, Notes& notes);

/// The least thickness that the optimizer leaves above an underside.
double clearance_of(const Job& job, const CausticScene& scene);

/// That of a solid mesh, or the one that a loss states.
std::optional<double> underside_of(const Job& job);

/// The underside that the optics depend on, or that a loss states.
std::optional<double> fixed_underside(const Job& job);

/// What a top with these points runs into, if anything: a screen, a lamp or the underside.
std::optional<std::string> collision(const Job& job, std::span<const Vec3> top);

/// The tilt that sends the first caustic's light to the middle of its screen; 0 without one.
Point aiming_tilt(const Job& job);

}  // namespace bumpfit
