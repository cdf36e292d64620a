// The field that a run starts from.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/field/exact_heights.hpp"
#include "core/field/pair.hpp"
#include "core/field/tile_tree.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/geometry/plane_fit.hpp"
#include "core/setup/steps.hpp"

namespace bumpfit {
namespace {

/// Neighbours whose half widths are this share of their distance blend without a dip.
constexpr double kHalfWidthPerSpacing = 0.7;
/// Under max and min a new bump must stand out by this many height scales, to get a gradient.
constexpr double kLeastVisibleAmplitude = 0.1;
/// Without a target a bump starts this many half widths high, so that its slopes are gentle.
constexpr double kAmplitudeWithoutTarget = 0.1;

/// A cap comes back from its sphere, or from the end of its conic's range, with rounding.
bool is_near(Bump a, const Bump& b) {
  if (a.limits.sphere == 0 && a.conic == 0) return a == b;
  for (double Bump::*member : {&Bump::amplitude, &Bump::radius_u, &Bump::radius_v, &Bump::conic}) {
    if (std::abs(a.*member / b.*member - 1) < 1e-6) a.*member = b.*member;
  }
  return a == b;
}

class StartBuilder {
 public:
  StartBuilder(const Design& design, Notes& notes)
      : design_(design),
        spec_(design.spec.field),
        problem_(design.problem),
        target_(design.problem.height_target()),
        half_width_(problem_.shape.half_width()),
        has_lenslets_(!lenslet_sites(problem_, {}).empty()),
        notes_(notes) {}

  Field start(std::vector<double> detail) {
    field_.detail = std::move(detail);
    copy_spec();
    choose_radii();
    focus_caps(design_, field_);
    check_caps();
    const bool fits =
        is_fit(design_.purpose) && (design_.spec.optimizer.steps > 0 || design_.spec.grow);
    const bool fits_offset = fits && !spec_.offset && field_.plane.moves(kOffset);
    const bool fits_tilt = fits && !spec_.tilt && field_.plane.moves(kTilt);
    if (target_ != nullptr && (fits_offset || fits_tilt || !open_amplitudes_.empty())) {
      measure_residual();
      fit_plane(fits_offset, fits_tilt);
    }
    if (target_ == nullptr && fits_tilt)
      field_.plane.tilt = design_.hint(&Hints::tilt).value_or(Point{});
    if (target_ == nullptr && fits_offset)
      field_.plane.offset = design_.hint(&Hints::offset).value_or(0);
    // A tilt would shift all spots, as the centers can, and take the lenslets off their sites.
    if (has_lenslets_) field_.plane.fixed |= kTilt;
    choose_amplitudes();
    enforce_bounds();
    return std::move(field_);
  }

 private:
  void copy_spec() {
    field_.bumps.reserve(design_.spec.bumps.size());
    const bool sees_offset = target_ != nullptr || design_.hint(&Hints::offset);
    KindSet all_fixed = spec_.fixed | (sees_offset ? 0 : KindSet{kOffset});
    for (const BumpSpec& given : design_.spec.bumps) {
      const std::optional<Radii> radii = given.radius ? given.radius : spec_.radius;
      const std::optional<double> amplitude = given.amplitude ? given.amplitude : spec_.amplitude;
      if (!radii) open_radii_.push_back(field_.bumps.size());
      if (!amplitude && !design_.spec.focal_length_of(given))
        open_amplitudes_.push_back(field_.bumps.size());
      const Radii r = radii.value_or(Radii{});
      field_.bumps.push_back({given.center,
                              amplitude.value_or(0),
                              r.u,
                              r.v,
                              given.angle,
                              given.fixed | spec_.fixed,
                              r.elliptical || given.is_elliptical,
                              {},
                              given.conic.value_or(spec_.conic.value_or(0))});
      if (given.conic.value_or(0) != 0 && !problem_.shape.has_conics())
        design_.spec.fail(fmt::format(R"(bumps.{}.conic: needs the profile "conic_cap")",
                                      field_.bumps.size() - 1));
      all_fixed |= given.fixed;
    }
    field_.plane = {spec_.offset.value_or(0), spec_.tilt.value_or(Point{}), all_fixed};
  }

  void choose_radii() {
    if (open_radii_.empty()) return;
    const std::vector<Point> centers = mapped(field_.bumps, &Bump::center);
    const Neighbours neighbours(centers);
    const double even = std::sqrt(design_.domain.area /
                                  static_cast<double>(std::max<std::size_t>(centers.size(), 4)));
    for (const std::size_t i : open_radii_) {
      const double local = neighbours.spacing_at(static_cast<Index>(i));
      const double spacing =
          std::max(local > 0 ? std::min(local, even) : even, 2 * design_.domain.spacing);
      Bump& bump = field_.bumps[i];
      double radius =
          std::max(kHalfWidthPerSpacing * spacing / half_width_, design_.domain.spacing);
      // Lenslets that gather on a pattern must still cover the plate.
      constexpr double kLensletWidening = 2;
      if (has_lenslets_) radius *= kLensletWidening;
      if (problem_.rules().is_cap)
        radius = std::max(radius, std::abs(bump.amplitude) / steepest_cap(bump.conic));
      bump.radius_u = bump.radius_v = problem_.bounds.radius.clamp(radius);
    }
  }

  void check_caps() const {
    if (!problem_.rules().is_cap) return;
    for (std::size_t i = 0; i < field_.bumps.size(); ++i) {
      const Bump& bump = field_.bumps[i];
      if (bump.elliptical)
        fail(i, fmt::format("a {} cap is round; give it one radius",
                            problem_.shape.has_conics() ? "conic" : "spherical"));
      if (is_too_steep(bump)) fail(i, why_too_steep(bump));
    }
  }

  [[noreturn]] void fail(std::size_t bump, const std::string& problem) const {
    design_.spec.fail(fmt::format("bumps.{}: {}", bump, problem));
  }

  /// Finds what the given bumps and plane leave of the target.
  void measure_residual() {
    const Scales& scales = problem_.scales;
    const auto heights = exact_heights(problem_.shape, field_, scales.origin, problem_.points);
    for (std::size_t i = 0; i < heights.size(); ++i) {
      if (target_->mask[i] == 0) continue;
      residual_points_.push_back(problem_.points[i]);
      residual_.push_back(target_->target[i] * scales.height + scales.datum - heights[i]);
    }
  }

  void fit_plane(bool fits_offset, bool fits_tilt) {
    PlaneFit fit;
    for (std::size_t i = 0; i < residual_.size(); ++i) fit.add(residual_points_[i], residual_[i]);
    const Point tilt = fits_tilt ? fit.slope() : Point{};
    for (std::size_t i = 0; i < residual_.size(); ++i)
      residual_[i] -= dot(tilt, residual_points_[i]);
    double offset = fits_offset ? fit.height_at({}, tilt) : 0;
    if (fits_offset && problem_.shape.reduce != Reduce::kSum &&
        (!open_amplitudes_.empty() || field_.bumps.empty())) {
      // Bumps can only rise from the plane, or only sink, so it starts near the far side.
      std::vector<double> sorted = residual_;
      const auto tenth = static_cast<std::ptrdiff_t>(sorted.size() / 10);
      const auto level =
          problem_.shape.reduce == Reduce::kMax ? sorted.begin() + tenth : sorted.end() - 1 - tenth;
      std::ranges::nth_element(sorted, level);
      offset = *level;
    }
    for (double& value : residual_) value -= offset;
    field_.plane.offset += offset;
    field_.plane.tilt = field_.plane.tilt + tilt;
  }

  void choose_amplitudes() {
    if (open_amplitudes_.empty()) return;
    const std::vector<double> wanted =
        target_ != nullptr ? fitted_amplitudes() : std::vector<double>{};
    const double sign = reduce_sign(problem_.shape.reduce);
    for (std::size_t k = 0; k < open_amplitudes_.size(); ++k) {
      Bump& bump = field_.bumps[open_amplitudes_[k]];
      double amplitude =
          wanted.empty() ? sign * kAmplitudeWithoutTarget * half_width_ * bump.radius_u : wanted[k];
      if (problem_.shape.reduce != Reduce::kSum && !wanted.empty()) {
        amplitude =
            sign * std::max(sign * amplitude, kLeastVisibleAmplitude * problem_.scales.height);
      }
      const double most =
          problem_.rules().is_cap ? bump.radius_u * steepest_cap(bump.conic) : kInfinity;
      amplitude = std::clamp(amplitude, -most, most);
      bump.amplitude = problem_.bounds.amplitude.clamp(amplitude);
    }
  }

  /// Returns the residual at each center, shared among the bumps that overlap there.
  [[nodiscard]] std::vector<double> fitted_amplitudes() const {
    constexpr std::size_t kAveraged = 9;  // A point and its neighbours smooth out noise.
    const double unit = problem_.shape.peak();
    Field overlap;
    std::vector<Point> centers;
    for (const std::size_t i : open_amplitudes_) {
      overlap.bumps.push_back(field_.bumps[i]);
      overlap.bumps.back().amplitude = 1;
      centers.push_back(field_.bumps[i].center - problem_.scales.origin);
    }
    std::vector<double> amplitudes(centers.size(), unit);
    if (problem_.shape.reduce == Reduce::kSum) {
      FieldShape flat = problem_.shape;
      if (problem_.rules().is_cap) flat.profile = kProfileId<Paraboloid>;
      const std::vector<Index> order = tile_order(centers);
      const std::vector<double> sums =
          exact_heights(flat, overlap, problem_.scales.origin,
                        mapped(order, [&](Index k) { return centers[k]; }));
      for (std::size_t k = 0; k < order.size(); ++k) amplitudes[order[k]] = sums[k];
    }
    const Neighbours neighbours(residual_points_);
    parallel_for(centers.size(), [&](std::size_t k) {
      const std::vector<Neighbour> near = neighbours.nearest(centers[k], kAveraged);
      double sum = 0;
      double weights = 0;
      for (const Neighbour& n : near) {
        // The farthest counts for nearly nothing, so that rounding cannot matter by breaking a tie.
        const double weight = near.back().distance - n.distance + 1e-9 * design_.domain.spacing;
        sum += weight * residual_[n.index];
        weights += weight;
      }
      amplitudes[k] = sum / weights / (unit * std::max(amplitudes[k] / unit, 1.0));
    });
    return amplitudes;
  }

  void enforce_bounds() {
    std::size_t moved = 0;
    std::size_t left_outside = 0;
    const BumpRules rules = problem_.rules();
    for (std::size_t i = 0; i < field_.bumps.size(); ++i) {
      Bump& bump = field_.bumps[i];
      const Bump inside = constrained(bump, rules);
      moved += is_near(inside, bump) ? 0 : 1;
      bump = inside;
      Bump freed = bump;
      freed.fixed = 0;
      left_outside += is_near(constrained(freed, rules), freed) ? 0 : 1;
      if (!is_computable(bump)) fail(i, "its numbers are too large or too small to compute with");
      if (rules.is_cap && (is_too_steep(bump) ||
                           (bump.moves(kAmplitude) &&
                            bump.amplitude != rules.bounds.amplitude.clamp(bump.amplitude)))) {
        fail(i,
             rules.has_conics
                 ? "field.bounds force this cap to be steeper than its conic allows; allow a "
                   "larger radius"
                 : "field.bounds force this cap past a hemisphere; allow a radius as large as the "
                   "amplitude");
      }
    }
    if (moved > 0) {
      // A fit only starts from them, but otherwise they are the part that was asked for.
      (design_.purpose == Purpose::kApply ? notes_.failures : notes_.warnings)
          .push_back(fmt::format(
              "bumps that started outside field.bounds and were moved inside: {}", moved));
    }
    if (left_outside > 0) {
      notes_.remarks.push_back(fmt::format(
          "bumps that are fixed outside field.bounds and stay there: {}", left_outside));
    }
  }

  const Design& design_;
  const FieldSpec& spec_;
  const Problem& problem_;
  const HeightTarget* target_;
  double half_width_;
  bool has_lenslets_;
  Notes& notes_;
  Field field_;
  std::vector<std::size_t> open_radii_, open_amplitudes_;
  std::vector<Point> residual_points_;
  std::vector<double> residual_;
};

}  // namespace

Field start_field(const Design& design, std::vector<double> detail, Notes& notes) {
  return StartBuilder(design, notes).start(std::move(detail));
}

}  // namespace bumpfit
