// What a wrap does to a field: its chart, its seams and its fade.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/geometry/mending.hpp"
#include "core/inspect/part_review.hpp"

namespace bumpfit {
namespace {

/// No chart of a doubly curved part keeps all lengths. But a design is lost once this share of it
/// is stretched by this factor, as on a face that leans 60 degrees from the chart.
constexpr double kRuinedShare = 0.25;
constexpr double kRuinousDistortion = 2;

/// Returns the mean of the distortion's logarithm over a chart.
double mean_distortion(const Chart& chart, const Mesh& part) {
  double sum = 0;
  double area = 0;
  for (std::size_t t = 0; t < chart.flat.face_count(); ++t) {
    const double own = area_normal(chart.flat, t)[2];
    sum += own * std::log(std::fmin(distortion_of(chart, part, t), kRuinousDistortion));
    area += own;
  }
  return sum / area;
}

/// Returns the axis that fits a cylinder's wall, if its chart keeps lengths clearly better.
std::optional<AxisLine> better_axis(const Wrap& wrap) {
  // An axis that is off by a twentieth of the radius adds this much to the mean distortion.
  constexpr double kClearGain = 0.03;
  Mesh wall;
  wall.positions = wrap.part.positions;
  wall.face_starts = wrap.chart.flat.face_starts;
  wall.corners = mapped(wrap.chart.flat.corners, [&](Index v) { return wrap.chart.sources[v]; });
  const std::vector<bool> all(wall.face_count(), true);
  const AxisLine axis = fit_axis(wall, all, std::nullopt);
  const Chart chart = cylinder_chart(wall, all, wrap.welded, {axis, nearest_axis(axis.direction)});
  if (mean_distortion(chart, wall) + kClearGain < mean_distortion(wrap.chart, wall)) return axis;
  return std::nullopt;
}

void review_distortion(const Wrap& wrap, std::span<const double> shares, Notes& notes) {
  double ruined = 0;
  double distorted = 0;
  double sum = 0;
  for (std::size_t t = 0; t < shares.size(); ++t) {
    const double distortion = distortion_of(wrap.chart, wrap.part, t);
    if (!(distortion < kRuinousDistortion)) ruined += shares[t];
    if (!(distortion > kNoticeableDistortion && is_finite(distortion))) continue;
    distorted += shares[t];
    sum += shares[t] * std::log(distortion);
  }
  if (distorted <= kNoticeableShare) return;
  const bool is_round = wrap.chart.period > 0;
  const std::optional<AxisLine> axis = is_round ? better_axis(wrap) : std::nullopt;
  std::string advice = is_round ? R"(if the radius varies, select a group or use "uv")"
                                : "move the design, or use another chart";
  if (axis) {
    advice = fmt::format(
        "mesh.axis is not the wall's, which runs through ({:.5g}) along ({:.5g}); give that axis, "
        "or leave mesh.axis out to have it fitted",
        fmt::join(axis->point, ", "), fmt::join(axis->direction, ", "));
  }
  (axis || ruined > kRuinedShare ? notes.failures : notes.warnings)
      .push_back(fmt::format("mesh.wrap: the chart distorts lengths by a factor of about {:.2g} "
                             "under {:.0f}% of the field; {}",
                             std::exp(sum / distorted), 100 * distorted, advice));
}

void review_overlap(const Wrap& wrap, std::span<const double> shares, Notes& notes) {
  const std::vector<bool> overlapped = overlapped_triangles(wrap.chart);
  double repeated = 0;
  for (std::size_t t = 0; t < shares.size(); ++t) repeated += overlapped[t] ? shares[t] : 0;
  if (repeated <= kNoticeableShare) return;
  notes.failures.emplace_back(
      "mesh.wrap: the chart overlaps itself under the design, which would show in several places; "
      "choose fewer faces with mesh.select, or another chart");
}

/// An island that is folded over in its texture is mirrored in part, whichever way it is flipped.
void review_mirroring(const Wrap& wrap, std::span<const double> shares, Notes& notes) {
  double mirrored = 0;
  for (std::size_t t = 0; t < shares.size(); ++t)
    mirrored += is_mirrored(wrap.chart, t, wrap.sign) ? shares[t] : 0;
  if (mirrored <= kNoticeableShare) return;
  notes.failures.push_back(
      fmt::format("mesh.wrap: {:.0f}% of the field reads backwards, since the faces there are "
                  "mirrored and their neighbours are not; choose one kind with mesh.select",
                  100 * mirrored));
}

void review_fade(const Wrap& wrap, std::span<const double> shares, Notes& notes) {
  // A pattern that covers all of a wall loses less than this at its rims.
  constexpr double kUsualLoss = 0.15;
  double lost = 0;
  for (std::size_t t = 0; t < shares.size(); ++t) {
    for (const Index v : wrap.chart.flat.face(t))
      lost += shares[t] * (1 - wrap.shares[wrap.chart.sources[v]]) / 3;
  }
  if (lost <= kUsualLoss) return;
  notes.failures.push_back(
      fmt::format("mesh.fade: {:.0f}% of the field fades out near faces that stay; shorten the "
                  "fade, or move the design away from them",
                  100 * lost));
}

/// A cylinder's field goes on across its seam, but a texture's does not.
void review_seams(const Design& design, std::span<const double> heights, Notes& notes) {
  // The two sides of a seam may differ by this share of the field's range.
  constexpr double kUsualStep = 0.2;
  const Wrap& wrap = *design.wrap;
  if (wrap.chart.period > 0) return;
  const std::vector<double> offsets = design.domain.by_vertex(heights);
  std::vector<Range> sides(wrap.part.positions.size(), {kInfinity, -kInfinity});
  for (std::size_t i = 0; i < offsets.size(); ++i) sides[wrap.chart.sources[i]].include(offsets[i]);
  const Index worst =
      std::ranges::max(wrap.chart.sources, {}, [&](Index v) { return sides[v].size(); });
  if (sides[worst].size() <= kUsualStep * range_of(heights).size()) return;
  notes.failures.push_back(
      fmt::format("mesh.wrap: a seam of the texture cuts the field, and leaves a step of {:.3g} "
                  "near ({:.4g}); move the design off the seam, or use another chart",
                  sides[worst].size(), fmt::join(wrap.part.positions[worst], ", ")));
}

}  // namespace

void review_wrap(const Design& design, std::span<const double> heights, Notes& notes) {
  // Facets that are drawn out farther than this many times the part's size are needles, among which
  // every search would take quadratic time.
  constexpr double kFarthestMove = 100;
  const Wrap& wrap = *design.wrap;
  const Range range = range_of(heights);
  const double farthest = std::max(-range.low, range.high);
  if (!(farthest <= kFarthestMove * diagonal_of(wrap.part))) {
    design.spec.fail(
        fmt::format("mesh.wrap: the field moves the surface by {:.3g}, which is over "
                    "{} times the part's size; check field.amplitude and field.offset",
                    farthest, kFarthestMove));
  }
  // A fit makes up for the fade by raising the field there, so what counts is what the part takes.
  std::vector<double> judged(heights.begin(), heights.end());
  if (!design.spec.losses.empty() && !design.spec.mesh.is_replaced)
    judged = settled(design, judged);
  const std::vector<double> shares =
      triangle_weights(design, judged, design.domain.triangles(design.mesh));
  review_fade(wrap, shares, notes);
  review_seams(design, heights, notes);
  review_overlap(wrap, shares, notes);
  review_distortion(wrap, shares, notes);
  if (design.spec.mesh.flips) review_mirroring(wrap, shares, notes);
}

}  // namespace bumpfit
