// Builds a spec's `place` into its field.
#include <algorithm>

#include "core/base/groups.hpp"
#include "core/field/exact_heights.hpp"
#include "core/setup/steps.hpp"

namespace bumpfit {
namespace {

struct Similarity {
  Point from, to;
  double angle, scale;
  double radians = angle * kRadiansPerDegree;

  [[nodiscard]] Point of(Point p) const { return to + scale * turned(p - from, radians); }
  [[nodiscard]] Point back(Point p) const { return from + 1 / scale * turned(p - to, -radians); }
};

/// Returns the amplitudes of a lattice that follows the old detail once that has turned.
std::vector<double> turned_detail(const DetailLattice& old, std::vector<double> amplitudes,
                                  const DetailLattice& lattice, const Similarity& move) {
  const std::size_t columns = lattice.columns + 3;
  const auto centers = mapped(detail_centers(lattice), [&](Point p) { return move.back(p); });
  FieldShape shape;
  shape.detail = old;
  std::vector<double> values = exact_heights(shape, {{}, {}, std::move(amplitudes)}, {}, centers);
  // A B-spline blurs its amplitudes. This filter undoes that for any cubic.
  for (const std::size_t step : {std::size_t{1}, columns}) {
    const std::vector<double> plain = values;
    for (std::size_t i = step; i + step < values.size(); ++i)
      values[i] += (2 * plain[i] - plain[i - step] - plain[i + step]) / 6;
  }
  return values;
}

void place_detail(FieldSpec& field, const Similarity& move, double height) {
  // A turned lattice has cells this much narrower, so that it loses next to nothing.
  constexpr double kFiner = 2;
  constexpr double kMostCells = 8192;
  DetailSpec& keys = *field.detail;
  const DetailLattice old{keys.box.value(), keys.columns, keys.rows};
  auto& raster = std::get<Raster>(keys.file.data);
  if (std::remainder(move.angle, 360) == 0) {
    keys.box = Box{move.of(old.box.low), move.of(old.box.high)};
  } else {
    // The detail falls to 0 within three cells of its box.
    const Box reach{old.box.low - 3 * old.cell(), old.box.high + 3 * old.cell()};
    keys.box = bounding_box(std::array{move.of(reach.low), move.of(reach.high),
                                       move.of({reach.low.x, reach.high.y}),
                                       move.of({reach.high.x, reach.low.y})});
    const double cell = move.scale * std::min(old.cell().x, old.cell().y) / kFiner;
    keys.columns = static_cast<int>(std::min(std::ceil(keys.box->size().x / cell), kMostCells));
    keys.rows = static_cast<int>(std::min(std::ceil(keys.box->size().y / cell), kMostCells));
    const DetailLattice lattice{*keys.box, keys.columns, keys.rows};
    raster = detail_raster(lattice, turned_detail(old, given_detail(field), lattice, move));
  }
  for (double& amplitude : raster.values) amplitude *= height;
}

/// A detail that went all the way round ends in the three columns that it starts with.
bool crosses_seam(const Raster& amplitudes) {
  // A seam with less than this share of the detail's range is plain wall.
  constexpr double kPlain = 0.2;
  Range seam{kInfinity, -kInfinity};
  for (std::size_t i = 0; i < amplitudes.values.size(); ++i) {
    if (i % amplitudes.columns >= 3) continue;
    if (amplitudes.values[i] != amplitudes.values[i + amplitudes.columns - 3]) return false;
    seam.include(amplitudes.values[i]);
  }
  return seam.size() > kPlain * range_of(amplitudes.values).size();
}

/// Returns the x at which the widest gap starts, if the centers lie much closer across the seam
/// than across that gap.
std::optional<double> gap_opposite_seam(const std::vector<BumpSpec>& bumps, double period) {
  std::vector<double> places = mapped(bumps, [](const BumpSpec& bump) { return bump.center.x; });
  std::ranges::sort(places);
  double widest = 2 * (period - (places.back() - places.front()));
  std::optional<double> start;
  for (std::size_t i = 1; widest > 0 && i < places.size(); ++i) {
    if (places[i] - places[i - 1] <= widest) continue;
    widest = places[i] - places[i - 1];
    start = places[i - 1];
  }
  return start;
}

}  // namespace

Spec with_placed_field(Spec spec, const Domain& domain, Notes& notes) {
  const PlaceSpec& place = spec.place.value();
  FieldSpec& field = spec.field;
  std::vector<BumpSpec>& bumps = spec.bumps;
  const auto* amplitudes = field.detail ? std::get_if<Raster>(&field.detail->file.data) : nullptr;
  if (amplitudes != nullptr &&
      (!field.detail->box || amplitudes->columns != field.detail->columns + 3U ||
       amplitudes->rows != field.detail->rows + 3U))
    spec.fail(
        R"(place: needs field.detail with the "box" and the two "cells" that a result gives it)");
  if (amplitudes == nullptr && bumps.empty())
    spec.fail("place: there are no bumps and no fitted detail to place; use it on a result.json");
  // Bumps on both sides of the seam are one group. Those from another mesh had another seam.
  const std::optional<double> gap =
      amplitudes == nullptr ? gap_opposite_seam(bumps, domain.period) : std::nullopt;
  for (BumpSpec& bump : bumps) {
    if (gap && !spec.mesh.is_replaced && bump.center.x <= *gap) bump.center.x += domain.period;
  }
  const Box own =
      amplitudes != nullptr ? *field.detail->box : bounding_box(mapped(bumps, &BumpSpec::center));
  const Similarity move{own.middle(), place.center.value_or(domain.box.middle()), place.angle,
                        place.scale};
  const bool only_shifts = place.scale == 1 && std::remainder(place.angle, 360) == 0;
  const bool is_torn = amplitudes != nullptr
                           ? crosses_seam(*amplitudes) &&
                                 !(only_shifts && DetailLattice{own, 1, 1, domain.period}.is_ring())
                           : !only_shifts && gap && spec.mesh.is_replaced;
  if (is_torn)
    spec.fail(
        "place: the design lies across a cylinder's seam, and would be cut in two "
        "there; make it away from the seam, and use place to move it there");
  const double height = place.height.value_or(place.scale);
  const auto scale_shape = [&](auto& bump) {
    if (bump.amplitude) *bump.amplitude *= height;
    if (bump.radius)
      bump.radius = {place.scale * bump.radius->u, place.scale * bump.radius->v,
                     bump.radius->elliptical};
    // A cap's focal length goes as the square of its radius, over its height.
    if (bump.focal_length) *bump.focal_length *= place.scale * place.scale / height;
  };
  scale_shape(field);
  // A conic that is stretched along its axis is another conic.
  if (field.profile.id == kProfileId<ConicCap> && std::abs(height) != place.scale && height != 0) {
    const auto stretched = [&](double conic) {
      return (1 + conic) * std::pow(place.scale / height, 2) - 1;
    };
    field.conic = stretched(field.conic.value_or(0));
    for (BumpSpec& bump : bumps) {
      if (bump.conic) bump.conic = stretched(*bump.conic);
    }
  }
  for (BumpSpec& bump : bumps) {
    scale_shape(bump);
    bump.center = move.of(bump.center);
    if ((bump.radius ? bump.radius : field.radius).value_or(Radii{}).elliptical)
      bump.angle += place.angle;
  }
  if (amplitudes != nullptr) place_detail(field, move, height);
  field.bounds = {};
  // The plane has no edge, so it would lift or tilt the whole of the new part.
  if (field.offset.value_or(0) != 0 || field.tilt.value_or(Point{}) != Point{})
    notes.remarks.emplace_back("place: the field's offset and tilt stay behind");
  field.offset = std::nullopt;
  field.tilt = std::nullopt;
  return spec;
}

Spec without_losses(Spec spec, Notes& notes) {
  if (spec.losses.empty()) return spec;
  notes.remarks.emplace_back(
      "place: the losses belong to the design's old place, and are left out");
  spec.losses.clear();
  spec.exports.residual = std::nullopt;
  spec.exports.scene = false;
  if (spec.exports.heightmap) spec.exports.heightmap->keeps_gaps = false;
  for (BumpSpec& bump : spec.bumps) {
    if (bump.amplitude) bump.focal_length = std::nullopt;
  }
  if (std::ranges::all_of(spec.bumps,
                          [](const BumpSpec& bump) { return bump.amplitude.has_value(); }))
    spec.field.focal_length = std::nullopt;
  return spec;
}

}  // namespace bumpfit
