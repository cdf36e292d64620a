#include "core/losses/height/target.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/field/top_caps.hpp"
#include "core/geometry/cloud.hpp"
#include "core/geometry/gap_filling.hpp"
#include "core/geometry/gap_markers.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/sampling.hpp"
#include "core/geometry/spikes.hpp"

namespace bumpfit {
namespace {

/// The entry's target, with NaN wherever its mask is 0, so that no masked value is interpolated.
class HeightSource {
 public:
  HeightSource(const LossContext& context, const HeightKeys& keys)
      : context_(context), keys_(keys), mask_(mask_of(context)), mask_box_(context.domain.box) {
    const Input& target = context.entry().target;
    if (const auto* raster = std::get_if<Raster>(&target.data)) {
      take(*raster);
    } else if (const auto* mesh = std::get_if<Mesh>(&target.data)) {
      take(*mesh);
    } else {
      context.fail(".target", "holds no heights");
    }
    if (keys.norm == Norm::kHuber && triangles_.empty()) despike();
    refuse_gap_markers();
  }

  /// Returns the scaled heights, with NaN where the target has none.
  std::vector<double> heights(std::span<const Point> points) {
    std::vector<double> result =
        raster_ != nullptr
            ? mapped(points, [&](Point p) { return sample(*raster_, placement_, on_target(p)); })
            : sample_surface(cloud_.points, cloud_.heights, triangles_, points);
    if (raster_ == nullptr && triangles_.empty()) bridge_lines(points, result);
    const double factor = resize_ * keys_.exaggerate.value_or(1);
    for (double& height : result)
      height = factor *
               (height * (keys_.scale.value_or(1) * keys_.conversion) + keys_.offset.value_or(0));
    return result;
  }

  [[nodiscard]] const std::optional<MapFrame>& frame() const { return frame_; }

  [[nodiscard]] double weight(Point p) const {
    return mask_ ? std::fmax(mask_at(on_target(p)), 0) : 1;
  }

  [[nodiscard]] bool reaches(Point p) const {
    p = on_target(p);
    // This is how far outside a raster sample() still gives a value, in its cells.
    const Point slack = 1e-3 * placement_.spacing;
    return raster_ == nullptr ||
           (p.x >= mask_box_.low.x - slack.x && p.x <= mask_box_.high.x + slack.x &&
            p.y >= mask_box_.low.y - slack.y && p.y <= mask_box_.high.y + slack.y);
  }

  /// A target that is no raster becomes one over the mesh.
  Raster as_raster() {
    Raster result = raster_ != nullptr ? Raster{raster_->columns,
                                                raster_->rows,
                                                {},
                                                false,
                                                placement_,
                                                {frame_.value_or(MapFrame{})}}
                                       : raster_over_mesh();
    result.values = heights(places_of(result));
    return result;
  }

  /// Gives each point that has no height, or no weight, one from the filled target and a weight
  /// of 1.
  void fill(std::span<const Point> points, std::vector<double>& wanted, std::vector<double>& mask) {
    const auto is_gap = [&](std::size_t i) { return std::isnan(wanted[i]) || mask[i] == 0; };
    const auto count = std::ranges::count_if(all_indices(points.size()), is_gap);
    if (count == 0 || std::cmp_equal(count, points.size())) return;
    Raster whole = raster_over_mesh();
    whole.values = heights(places_of(whole));
    if (std::ranges::none_of(whole.values, is_finite)) return;
    whole = with_gaps_filled(std::move(whole));
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (!is_gap(i)) continue;
      wanted[i] = sample(whole, whole.placement.value(), points[i]);
      mask[i] = 1;
    }
    context_.notes.remarks.push_back(
        fmt::format("{}: no value at {} of {} vertices, which are filled",
                    context_.entry().target.name, count, points.size()));
  }

 private:
  /// Returns a raster with the mesh's spacing, and no values.
  [[nodiscard]] Raster raster_over_mesh() const {
    // A mesh that fills little of its box gets fewer samples, which bounds the memory.
    constexpr double kMostSamplesPerVertex = 16;
    const Domain& domain = context_.domain;
    const Point size = domain.box.size();
    const double step =
        std::max(domain.spacing, std::sqrt(size.x * size.y / kMostSamplesPerVertex /
                                           static_cast<double>(domain.vertices.size())));
    const auto samples = [&](double side) {
      return static_cast<std::size_t>(std::max(std::round(side / step), 1.0)) + 1;
    };
    Raster result{samples(size.x), samples(size.y), {}};
    result.placement = stretched_over(result, domain.box);
    return result;
  }

  /// A mask without a place of its own lies as a raster target does, or else over the mesh.
  [[nodiscard]] double mask_at(Point p) const {
    return mask_->placement ? weight_at(*mask_, p)
                            : sample(*mask_, stretched_over(*mask_, mask_box_), p);
  }

  void find_suspects(const auto& stored) {
    if (keys_.has_given_nodata) return;
    GapMarkers markers = find_gap_markers(stored);
    suspects_ = std::move(markers.doubtful);
    suspects_.insert(suspects_.end(), markers.certain.begin(), markers.certain.end());
  }

  /// A suspect does no harm if it has become missing, as under a mask.
  void refuse_gap_markers() {
    const std::vector<double>& values = raster_ != nullptr ? raster_->values : cloud_.heights;
    std::erase_if(suspects_, [&](double value) { return std::ranges::count(values, value) == 0; });
    if (suspects_.empty()) return;
    const std::vector<double> known = keys_.raster.nodata.value_or(std::vector<double>());
    std::vector<double> all = known;
    all.insert(all.end(), suspects_.begin(), suspects_.end());
    context_.fail(
        ".nodata",
        fmt::format(R"({} holds {}, far from its other values; set "nodata": [{}] if that )"
                    R"(marks gaps, or "nodata": [{}] if it is a height)",
                    context_.entry().target.name, fmt::join(suspects_, " and "),
                    fmt::join(all, ", "), fmt::join(known, ", ")));
  }

  /// On a cylinder a target may lie across the seam.
  [[nodiscard]] Point on_target(Point p) const {
    const double middle = mask_box_.middle().x;
    if (context_.domain.period > 0)
      p.x = middle + wrapped_around(p.x - middle, context_.domain.period);
    return p;
  }

  void take(const Raster& raster) {
    raster_ = &raster;
    placement_ = keys_.placement.place(raster, context_);
    resize_ = keys_.placement.resize(raster);
    frame_ = frame_at(raster, placement_);
    mask_box_ = box_of(raster, placement_);
    // A plate reports the vertices that have no target, but a wall holds them at 0.
    if (context_.domain.is_chart && !mask_)
      require_on_mesh(mask_box_, context_, R"("origin" and "spacing")");
    find_suspects(raster);
    if (keys_.raster.nodata && !keys_.has_given_nodata) {
      raster_ = &(masked_ = raster);
      for (const double marker : *keys_.raster.nodata) masked_.mark_missing(marker);
    }
    if (!mask_) return;
    const std::vector<double> weights =
        keys_.placement.weights_of_samples(*mask_, raster, context_);
    if (mask_->placement) mask_ = Raster{raster.columns, raster.rows, weights};
    if (raster_ != &masked_) raster_ = &(masked_ = raster);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (weights[i] == 0) masked_.values[i] = NAN;
    }
  }

  /// Returns the frame whose plane holds a mesh as `size` has scaled and moved it.
  [[nodiscard]] MapFrame sizing_of(const Mesh& mesh) const {
    if (!keys_.placement.size) return {};
    const Box own = bounding_box(plane_points(mesh, context_.domain.up));
    const double factor = *keys_.placement.size / own.size().x;
    if (!is_finite(factor)) context_.fail(".size", "the target has no width to scale");
    return {"", own.low - 1 / factor * keys_.placement.origin.value_or(Point{}), {factor, factor}};
  }

  void take(const Mesh& mesh) {
    // Points that are nearer than this share of their usual spacing are repeats.
    constexpr double kRepeatShare = 1e-3;
    if (keys_.placement.spacing || (keys_.placement.origin && !keys_.placement.size)) {
      context_.fail("", R"("spacing" and "origin" place a raster, )"
                        "but a mesh has its own coordinates; remove them");
    }
    const std::vector<double> nodata = keys_.raster.nodata.value_or(std::vector<double>());
    const MapFrame sizing = sizing_of(mesh);
    resize_ = sizing.factor.x;
    if (mask_ && mask_->placement) mask_->placement = sizing.to_plane(*mask_->placement);
    for (const Vec3& position : mesh.positions) {
      const Point p = sizing.to_plane({plane_point(position, context_.domain.up), {}}).origin;
      const double height = position[component(context_.domain.up)];
      const bool is_masked = mask_ && mask_at(p) == 0;
      const bool is_missing = std::ranges::any_of(nodata, [&](double marker) {
        return std::abs(height - marker) <= 1e-12 * std::abs(height);
      });
      cloud_.points.push_back(p);
      cloud_.heights.push_back(is_masked || is_missing ? NAN : height);
    }
    triangles_ = triangles_of(mesh);
    if (!triangles_.empty() || cloud_.points.empty()) return;
    const std::vector<Index> far = far_points(cloud_.points);
    if (!far.empty() && !keys_.raster.keeps_strays) {
      context_.fail(
          ".target",
          fmt::format("{}: {} of {} points lie far from the rest, which span about {:.3g}. The "
                      R"(first is ({}); remove them, or set "keep_strays": true)",
                      context_.entry().target.name, far.size(), cloud_.points.size(),
                      bulk_of(cloud_.points).longer_side() / resize_,
                      fmt::join(mesh.positions[far[0]], ", ")));
    }
    // Seen from a stray point, any patch lies on a line.
    if (context_.fits && far.empty() && lie_on_a_line(cloud_.points)) {
      context_.fail(
          ".target",
          context_.entry().target.name +
              R"( is a line profile, which is no surface; if its columns are all heights, set "layout": "matrix")");
    }
    find_suspects(heights_of(mesh, context_.domain.up));
    const double spacing =
        bulk_of(cloud_.points).longer_side() / std::sqrt(static_cast<double>(cloud_.points.size()));
    if (spacing > 0) cloud_ = merged(cloud_, kRepeatShare * spacing);
  }

  /// A spike that is interpolated onto a finer mesh becomes a peak, which even Huber's norm fits.
  void despike() {
    if (raster_ != nullptr && raster_ != &masked_) raster_ = &(masked_ = *raster_);
    const std::size_t count = raster_ != nullptr ? drop_spikes(masked_) : drop_spikes(cloud_);
    if (count == 0) return;
    context_.notes.remarks.push_back(fmt::format("{}: {} samples are spikes, and count as missing",
                                                 context_.entry().target.name, count));
  }

  /// The nearest points of a scan line all lie on that line, which makes every gap seem a hole.
  void bridge_lines(std::span<const Point> points, std::vector<double>& heights) {
    if (std::ranges::all_of(heights, is_finite)) return;
    const std::optional<double> cell = cell_for_lines(cloud_);
    if (!cell) return;
    const Cloud even = merged(cloud_, *cell);
    const std::vector<double> bridged = sample_surface(even.points, even.heights, {}, points);
    std::size_t count = 0;
    for (std::size_t i = 0; i < heights.size(); ++i) {
      if (!std::isnan(heights[i]) || std::isnan(bridged[i])) continue;
      heights[i] = bridged[i];
      ++count;
    }
    if (count == 0 || std::exchange(has_bridged_, true)) return;
    context_.notes.remarks.push_back(
        fmt::format("{}: its points lie along lines, so the heights of {} of {} vertices are "
                    "interpolated across the gaps between them",
                    context_.entry().target.name, count, heights.size()));
  }

  const LossContext& context_;
  const HeightKeys& keys_;
  std::optional<Raster> mask_;
  Box mask_box_;
  const Raster* raster_ = nullptr;  ///< Without one the target is the cloud, with any triangles.
  Raster masked_;
  Placement placement_;
  double resize_ = 1;  ///< The key `size` scales the target by this.
  std::optional<MapFrame> frame_;
  Cloud cloud_;
  std::vector<Triangle> triangles_;
  std::vector<double> suspects_;  ///< These stored values may mark gaps.
  bool has_bridged_ = false;
};

/// A running mean and sum of squared deviations (Welford, 1962).
struct Spread {
  std::size_t count = 0;
  double mean = 0;
  double squares = 0;

  void add(double value) {
    const double step = value - mean;
    mean += step / static_cast<double>(++count);
    squares += step * (value - mean);
  }
  /// Returns 0 if the values differ only by rounding.
  [[nodiscard]] double deviation() const {
    const double result = std::sqrt(squares / static_cast<double>(count));
    return result <= 1e-12 * std::abs(mean) ? 0 : result;
  }
};

/// Returns the share of the target's deviation that is not due to spikes, which is 1 without any.
double clean_share(const std::vector<double>& heights, const std::vector<double>& mask,
                   double deviation) {
  // This share of the heights at each end may be spikes.
  constexpr double kTail = 0.05;
  // Clamping the tails leaves a target without spikes more than this share of its deviation.
  constexpr double kLeastCleanShare = 0.5;
  const std::vector<double> counted = kept_where(heights, [&](Index i) { return mask[i] > 0; });
  const Range bulk{quantile(counted, kTail), quantile(counted, 1 - kTail)};
  Spread spread;
  for (const double height : counted) spread.add(bulk.clamp(height));
  const double share = spread.deviation() / deviation;
  return share > 0 && share < kLeastCleanShare ? share : 1;
}

/// Takes the weight from each point near which another cap is on top, or none. The caps are those
/// of the start, so that a fit cannot gain by moving their borders.
void mask_margins(const LossContext& context, double margin, std::vector<double>& mask) {
  // These many directions find a straight border from 0.92 of the margin on.
  constexpr int kDirections = 8;
  if (context.caps.empty())
    context.fail(".margin", R"(needs bumps that each give "amplitude" and "radius")");
  const FieldModel& model = context.model;
  const std::vector<Index> tops = top_caps(model, context.caps, model.points);
  for (int k = 0; k < kDirections; ++k) {
    const Point way = turned({margin, 0}, 2 * kPi * k / kDirections);
    const std::vector<Index> beside =
        top_caps(model, context.caps, mapped(model.points, [&](Point p) { return p + way; }));
    for (std::size_t i = 0; i < mask.size(); ++i) mask[i] = beside[i] == tops[i] ? mask[i] : 0;
  }
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] > 0 && tops[i] < context.caps.size()) return;
  }
  context.fail(".margin", "leaves no sample on any cap; make it narrower");
}

}  // namespace

SampledTarget sample_target(const LossContext& context, const HeightKeys& keys) {
  const std::string& name = context.entry().target.name;
  const std::vector<Point> points = context.domain.places(context.mesh);
  HeightSource source(context, keys);
  std::vector<double> heights = source.heights(points);
  std::vector<double> mask = mapped(points, [&](Point p) { return source.weight(p); });
  // A map that is embossed on part of a wall should leave the rest as it is.
  const bool is_alone = std::ranges::count_if(context.entries, [](const LossSpec& entry) {
                          return !entry.target.name.empty();
                        }) == 1;
  if (context.domain.is_chart && is_alone &&
      std::ranges::any_of(points, [&](Point p) { return source.reaches(p); })) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (source.reaches(points[i])) continue;
      heights[i] = 0;
      mask[i] = 1;
    }
  }
  if (keys.fills) source.fill(points, heights, mask);
  Spread absolute;
  Spread above_base;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (std::isnan(heights[i])) mask[i] = 0;
    if (mask[i] == 0) continue;
    absolute.add(heights[i]);
    above_base.add(heights[i] -= context.domain.base_at(i));
  }
  if (absolute.count == 0) {
    context.fail(
        ".target",
        fmt::format(
            R"({} has no value at any moving vertex; if it holds heights and lies elsewhere, "size": {:.6g} scales it to the mesh's width, at the origin. Or check )"
            R"("spacing", "origin", "stretch", "units", "nodata" and "mask")",
            name, context.domain.box.size().x));
  }
  if (!is_finite(absolute.squares + above_base.squares))
    throw InputError(name, R"(its heights are too large to square; check "scale" and "nodata")");
  if (absolute.count < points.size()) {
    context.notes.remarks.push_back(
        fmt::format("{}: no value at {} of {} vertices, which take no part", name,
                    points.size() - absolute.count, points.size()));
  }
  if (keys.margin) mask_margins(context, *keys.margin, mask);

  const Scales& scales = context.model.scales;
  double deviation = absolute.deviation();
  if (deviation == 0) deviation = above_base.deviation();
  if (deviation == 0) deviation = Scales::kUsualHeightShare * scales.length;
  const double datum = context.sets_scales ? above_base.mean : scales.datum;
  const double height = context.sets_scales ? deviation : scales.height;
  // Errors above this many deviations of the target count as outliers.
  constexpr double kUsualDelta = 0.1;
  const double clean = keys.norm == Norm::kHuber ? clean_share(heights, mask, deviation) : 1;
  const double delta = keys.norm != Norm::kHuber ? 0
                       : keys.delta              ? *keys.delta / deviation
                                                 : kUsualDelta * clean;
  for (std::size_t i = 0; i < heights.size(); ++i)
    heights[i] = mask[i] == 0 ? 0 : (heights[i] - datum) / height;
  const HeightPenalty penalty{keys.norm, delta, height / deviation, 1 / sum_of(mask)};
  return {{penalty, std::move(heights), std::move(mask), datum, height, keys.is_measured},
          context.exports_residual ? source.as_raster() : Raster{},
          source.frame()};
}

}  // namespace bumpfit
