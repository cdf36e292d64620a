#include "core/job/lenslets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/job/optics.hpp"
#include "core/math/pair.hpp"

namespace bumpfit {
namespace {

void hold_sphere(Bump& bump, double sphere) {
  if (bump.moves(kAmplitude) && bump.moves(kRadius)) {
    bump.limits.sphere = sphere;
  } else {
    bump.fixed |= kAmplitude | kRadius;
  }
}

}  // namespace

void focus_caps(const Job& job, Field& field) {
  const CausticLossConfig* optics = job.config.first_caustic();
  const double sphere_per_length = optics == nullptr   ? CausticLossConfig::kUsualIor - 1
                                   : optics->is_mirror ? -2
                                                       : optics->ior - 1;
  for (std::size_t i = 0; i < field.bumps.size(); ++i) {
    const BumpConfig& given = job.config.bumps[i];
    const std::optional<double> length = job.config.focal_length_of(given);
    if (!length) continue;
    const auto refuse = [&](const std::string& problem) {
      throw InputError(
          job.config.file,
          fmt::format("{}.focal_length: {}",
                      given.focal_length ? fmt::format("bumps.{}", i) : "field", problem));
    };
    if (!job.problem.rules().is_cap) refuse(R"(needs the profile "spherical_cap")");
    Bump& bump = field.bumps[i];
    // A result has both, and keeps its shape whatever becomes of the optics.
    if (given.amplitude) {
      if (bump.amplitude != 0)
        hold_sphere(bump, (bump.radius_u * bump.radius_u / bump.amplitude + bump.amplitude) / 2);
      continue;
    }
    const double sphere = sphere_per_length * *length;
    if (job.problem.shape.reduce != Reduce::kSum &&
        sphere * contest_sign(job.problem.shape.reduce) < 0) {
      refuse(fmt::format(
          R"(makes a {}, which vanishes under this "reduce"; use "{}", or the other sign)",
          sphere > 0 ? "cap" : "dimple", sphere > 0 ? "max" : "min"));
    }
    if (!given.radius && !job.config.field.radius)
      bump.radius_u = bump.radius_v = std::min(bump.radius_u, std::abs(sphere));
    if (bump.radius_u > std::abs(sphere))
      refuse(fmt::format(
          "needs a sphere of radius {:.4g}, which is less than the cap's; use a longer one",
          std::abs(sphere)));
    bump.amplitude = cap_height(bump.radius_u, sphere);
    hold_sphere(bump, sphere);
  }
}

const CausticScene* lenslet_scene(const Job& job) {
  const CausticScene* scene = first_caustic(job);
  return scene != nullptr && !scene->spots.empty() && job.problem.shape.reduce != Reduce::kSum
             ? scene
             : nullptr;
}

void check_diffraction(const Job& job, const Field& field, Notes& notes) {
  constexpr double kGreen = 550e-9;
  constexpr double kLeastFresnelNumber = 10;
  const std::map<std::string, double> metres = {{"m", 1},     {"cm", 1e-2}, {"mm", 1e-3},
                                                {"um", 1e-6}, {"µm", 1e-6}, {"in", 0.0254}};
  if (!job.problem.rules().is_cap || field.bumps.empty()) return;
  const bool is_known = metres.contains(job.config.units);
  // Neighbours cut a cap down to its share of the plate.
  double aperture = job.surface.area / kPi / static_cast<double>(field.bumps.size());
  for (const Bump& bump : field.bumps) aperture = std::min(aperture, bump.radius_u * bump.radius_u);
  for (std::size_t k = 0; k < job.scenes.size(); ++k) {
    const auto* scene = std::get_if<CausticScene>(&job.scenes[k]);
    if (scene == nullptr) continue;
    const double number =
        aperture * metres.at(is_known ? job.config.units : "mm") / (kGreen * scene->distance());
    if (number >= kLeastFresnelNumber) continue;
    notes.warnings.push_back(
        fmt::format("losses.{}: the smallest lenslet has a Fresnel number of {:.2g} in green "
                    "light{}, so diffraction will widen its spot beyond what "
                    "ray optics shows; use larger lenslets or a nearer screen",
                    k, number, is_known ? "" : ", if lengths are in mm"));
  }
}

}  // namespace bumpfit
