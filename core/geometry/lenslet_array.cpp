// The hilltops are the first lenslets. Then, in turns, each sample goes to the lenslet that is on
// top there, each lenslet is fitted to its samples, and the scan is levelled.
#include "core/geometry/lenslet_array.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/hilltops.hpp"
#include "core/geometry/plane_fit.hpp"
#include "core/geometry/scan_cells.hpp"

namespace bumpfit {
namespace {

/// A lenslet with fewer samples than these is left out.
constexpr std::size_t kLeastLensletSamples = 8;

/// This quantile of the lenslets' sizes is that of a whole one, though the edge may cut most.
constexpr double kLargeQuantile = 0.8;

/// A lenslet explains a sample that lies within this many deviations of the noise.
constexpr double kInlierDeviations = 3;

/// Returns Cauchy's weight, which costs normal noise a twentieth of its efficiency at this width.
double robust_weight(double residual, double deviation) {
  const double ratio = residual / (2.385 * deviation);
  return 1 / (1 + ratio * ratio);
}

class LensletFinder {
 public:
  LensletFinder(const Cloud& scan, double spacing)
      : cells_(scan, spacing),
        heights_(cells_.heights.values),
        lenslets_(array_.lenslets),
        count_(static_cast<double>(std::ranges::count_if(heights_, is_finite))) {}

  LensletArray find() {
    constexpr int kSearchingTurns = 3;
    constexpr int kSettlingTurns = 2;
    seed();
    // The mean plane suits a flat better than the vertices do, so the first turn keeps it.
    if (!take_turn(false)) return {};
    for (int turn = 0; turn < kSearchingTurns + kSettlingTurns; ++turn) {
      if (!take_turn(true)) return {};
      if (turn < kSearchingTurns) add_missing();
    }
    if (!explains_cells()) return {};
    choose_margin();
    for (int turn = 0; turn < kSettlingTurns && array_.margin > 0; ++turn) {
      if (!take_turn(true)) return {};
    }
    if (!array_.has_flat) lower_floor();
    std::erase_if(lenslets_, [&](const Conic& c) { return c.apex <= array_.floor; });
    return std::move(array_);
  }

 private:
  static constexpr Index kNobody = ~Index{0};

  void seed() {
    PlaneFit plane;
    for (std::size_t i = 0; i < heights_.size(); ++i) {
      if (!std::isnan(heights_[i])) plane.add(cells_.places[i], heights_[i]);
    }
    cells_.change_heights(1, plane.slope());
    cells_.smooth = median_filtered(cells_.heights);
    Raster upturned = cells_.smooth;
    for (double& height : upturned.values) height = -height;
    std::vector<Hilltop> hilltops;
    std::vector<Hilltop> hollows;
    parallel_invoke([&] { hilltops = find_hilltops(cells_.smooth); },
                    [&] { hollows = find_hilltops(upturned); });
    if (sum_of(mapped(hollows, &Hilltop::weight)) > sum_of(mapped(hilltops, &Hilltop::weight))) {
      hilltops = std::move(hollows);
      cells_.change_heights(array_.sign = -1, {});
    }
    array_.tilt = array_.sign * plane.slope();
    array_.floor = lowest_level();
    owners_.assign(heights_.size(), kNobody);
    for (const Hilltop& hilltop : hilltops) {
      for (const Index i : hilltop.samples) owners_[i] = static_cast<Index>(lenslets_.size());
      Conic& conic = lenslets_.emplace_back(hilltop.paraboloid);
      conic.center = cells_.corner + cells_.side * conic.center;
      conic.curvature /= cells_.side * cells_.side;
    }
  }

  /// Returns false if no lenslet is left.
  bool take_turn(bool may_level_by_vertices) {
    if (!lenslets_.empty()) lenslets_ = fit_lenslets();
    if (lenslets_.empty()) return false;
    if (!array_.has_flat && may_level_by_vertices) level_by_vertices();
    if (!array_.has_flat) array_.floor = lowest_level();
    share_out_samples();
    fit_flat();
    return true;
  }

  [[nodiscard]] double depth() const { return typical_.apex - array_.floor; }

  /// Any flat that is worth the name reaches down to this.
  [[nodiscard]] double lowest_level() const {
    constexpr double kShareBelow = 0.005;
    const std::vector<double>& smooth = cells_.smooth.values;
    return quantile(kept_where(smooth, [&](Index i) { return !std::isnan(smooth[i]); }),
                    kShareBelow);
  }

  /// A scan without noise still needs a scale for its outliers.
  [[nodiscard]] double deviation_of(std::vector<double> residuals) const {
    constexpr double kLeastShare = 1e-6;
    return std::max(robust_deviation(std::move(residuals)), kLeastShare * std::abs(depth()));
  }

  /// Takes steps of Gauss and Newton, and returns the residual's deviation. A faint pull towards
  /// the typical lenslet settles what the samples leave open, as those of a sliver do.
  double fit(Conic& conic, std::span<const Index> samples, int steps) const {
    const double sag = std::abs(depth());
    const Conic::Vector leeway{0, 0, 0.3 * sag, 0.3, 0.2 / (typical_.curvature * sag)};
    double deviation = 0;
    for (int step = 0; step < steps; ++step) {
      const std::vector<double> residuals =
          mapped(samples, [&](Index i) { return heights_[i] - conic.height_at(cells_.places[i]); });
      deviation = deviation_of(residuals);
      NormalEquations equations;
      for (std::size_t k = 0; k < samples.size(); ++k) {
        equations.add(conic.gradient_at(cells_.places[samples[k]]), residuals[k],
                      robust_weight(residuals[k], deviation));
      }
      const Conic::Vector way{0, 0, typical_.apex - conic.apex,
                              std::log(typical_.curvature / conic.curvature),
                              typical_.constant - conic.constant};
      for (std::size_t k = Conic::kApex; k < way.size(); ++k)
        equations.pull(k, way[k], std::pow(deviation / leeway[k], 2));
      const Conic::Vector move = equations.solution();
      if (!is_finite(sum_of(move))) break;
      double share = 1;
      for (std::size_t k = Conic::kApex; k < way.size(); ++k)
        share = std::min(share, 2 * leeway[k] / std::abs(move[k]));
      conic.center = conic.center + share * Point{move[Conic::kX], move[Conic::kY]};
      conic.apex += share * move[Conic::kApex];
      conic.curvature *= std::exp(share * move[Conic::kLogCurvature]);
      conic.constant += share * move[Conic::kConstant];
    }
    return deviation;
  }

  [[nodiscard]] bool is_plausible(const Conic& conic) const {
    return std::abs(std::log(conic.curvature / typical_.curvature)) < std::log(kMostCurvatureRatio);
  }

  [[nodiscard]] bool is_in_margin(std::size_t i) const {
    return array_.margin > 0 && clearances_[i] * cells_.side < array_.margin;
  }

  /// Returns the lenslets that are worth keeping.
  std::vector<Conic> fit_lenslets() {
    constexpr int kSteps = 2;
    const std::size_t count = lenslets_.size();
    const Groups groups = group_by(owners_.size(), count + 1, [&](std::size_t i) {
      return std::isnan(heights_[i]) ? count : std::min<std::size_t>(owners_[i], count);
    });
    const auto samples_of = [&](Index k) {
      return std::span(groups.places)
          .subspan(groups.first[k], groups.first[k + 1] - groups.first[k]);
    };
    // A lenslet counts as typical unless it has far fewer samples than the larger ones.
    const auto sizes =
        by_index(count, [&](Index k) { return static_cast<double>(samples_of(k).size()); });
    const double least = quantile(sizes, kLargeQuantile) / 2;
    const auto large = kept_where(all_indices(count), [&](Index k) { return sizes[k] >= least; });
    const auto median = [&](double Conic::*member) {
      return quantile(mapped(large, [&](Index k) { return lenslets_[k].*member; }), 0.5);
    };
    typical_ = {{}, median(&Conic::apex), median(&Conic::curvature), median(&Conic::constant)};
    std::vector<double> deviations(count);
    parallel_for(static_cast<Index>(count), [&](Index k) {
      std::vector<Index> clear(samples_of(k).begin(), samples_of(k).end());
      std::erase_if(clear, [&](Index i) { return is_in_margin(i); });
      if (clear.size() >= kLeastLensletSamples) deviations[k] = fit(lenslets_[k], clear, kSteps);
    });
    array_.noise = quantile(mapped(large, [&](Index k) { return deviations[k]; }), 0.5);
    vertices_ = mapped(large, [&](Index k) { return lenslets_[k]; });
    return kept_where(lenslets_, [&](Index k) {
      return sizes[k] >= kLeastLensletSamples && is_plausible(lenslets_[k]);
    });
  }

  /// Takes a further tilt out of the heights. A vertex then moves to where the slope was that tilt.
  void level(Point tilt) {
    array_.tilt = array_.tilt + tilt;
    cells_.change_heights(1, tilt);
    for (Conic& conic : lenslets_) {
      const Point shift = -1 / conic.curvature * tilt;
      conic.apex -= dot(tilt, conic.center + 0.5 * shift);
      conic.center = conic.center + shift;
    }
  }

  /// A lenslet's own shape says next to nothing about the tilt, and a paraboloid's nothing at all.
  void level_by_vertices() {
    // Across a single row of lenslets, this faint weight leaves the scan as level as its file is.
    constexpr double kFaint = 0.005;
    PlaneFit plane;
    for (const Conic& conic : vertices_)
      plane.add(conic.center, conic.apex + dot(array_.tilt, conic.center));
    const Point middle = bounding_box(mapped(vertices_, &Conic::center)).middle();
    const double height = plane.height_at(middle, {});
    const double reach = typical_.radius_at(array_.floor);
    for (const Point way : {Point{1, 0}, Point{0, 1}, Point{-1, 0}, Point{0, -1}})
      plane.add(middle + reach * way, height, kFaint);
    level(plane.slope() - array_.tilt);
  }

  void claim_samples(Index k) {
    // lower_floor() needs the lenslets down to this share of their depth below the floor.
    constexpr double kBelowFloor = 0.25;
    cells_.for_each_under(lenslets_[k], array_.floor - kBelowFloor * depth(),
                          [&](std::size_t i, double height) {
                            if (height <= tops_[i]) return;
                            tops_[i] = height;
                            if (height > array_.floor) owners_[i] = k;
                          });
  }

  void share_out_samples() {
    owners_.assign(heights_.size(), kNobody);
    tops_.assign(heights_.size(), -kInfinity);
    for (Index k = 0; k < lenslets_.size(); ++k) claim_samples(k);
  }

  /// Levels the scan by the samples near the floor that no lenslet owns, if there are enough.
  void fit_flat() {
    // Lenslets that are still missing rise above this share of the depth.
    constexpr double kBand = 0.15;
    // A flat has at least this share of the samples, beside those that a lenslet explains.
    constexpr double kLeastShare = 0.02;
    constexpr int kSteps = 4;
    std::vector<Index> near;
    for (Index i = 0; i < heights_.size(); ++i) {
      if (owners_[i] == kNobody && !is_in_margin(i) &&
          std::abs(heights_[i] - array_.floor) < kBand * depth())
        near.push_back(i);
    }
    const auto unexplained = std::ranges::count_if(
        near, [&](Index i) { return heights_[i] - tops_[i] > kInlierDeviations * array_.noise; });
    array_.has_flat = static_cast<double>(unexplained) > kLeastShare * count_;
    if (!array_.has_flat) return;
    Point tilt;
    for (int step = 0; step < kSteps; ++step) {
      const std::vector<double> residuals = mapped(
          near, [&](Index i) { return heights_[i] - array_.floor - dot(tilt, cells_.places[i]); });
      const double deviation = deviation_of(residuals);
      PlaneFit plane;
      for (std::size_t k = 0; k < near.size(); ++k)
        plane.add(cells_.places[near[k]], heights_[near[k]],
                  robust_weight(residuals[k], deviation));
      tilt = plane.slope();
      array_.floor = plane.height_at({}, tilt);
    }
    level(tilt);
    share_out_samples();
  }

  /// A narrow gap has the excess of its surroundings, so that it does not part them.
  [[nodiscard]] double excess_at(std::size_t i) const {
    return (std::isnan(heights_[i]) ? cells_.smooth.values[i] : heights_[i]) -
           std::max(tops_[i], array_.floor);
  }

  /// Returns a typical lenslet that has the samples' mean height and the direction of their slope.
  [[nodiscard]] Conic lenslet_through(const std::vector<Index>& samples) const {
    PlaneFit plane;
    Point middle;
    for (const Index i : samples) {
      plane.add(cells_.places[i], heights_[i]);
      middle = middle + 1 / static_cast<double>(samples.size()) * cells_.places[i];
    }
    const Point slope = plane.slope();
    Conic conic = typical_;
    const double reach = typical_.radius_at(plane.height_at(middle, slope));
    conic.center = middle + std::fmin(reach / length(slope), 1 / conic.curvature) * slope;
    return conic;
  }

  /// Tells a lenslet from dust, from a rounded valley and from another lenslet's form error.
  [[nodiscard]] bool is_welcome(const Conic& conic) const {
    // Where it comes to lie on top, it must leave less than this share of the error.
    constexpr double kMostLeft = 0.4;
    if (!is_plausible(conic) || !(std::abs(conic.apex - typical_.apex) < depth() / 2)) return false;
    const Index other = owners_[cells_.cell_at(conic.center)];
    if (other != kNobody &&
        length(lenslets_[other].center - conic.center) < typical_.radius_at(array_.floor) / 2)
      return false;
    double before = 0;
    double after = 0;
    cells_.for_each_under(conic, array_.floor, [&](std::size_t i, double height) {
      if (height <= tops_[i] || std::isnan(heights_[i])) return;
      before += std::abs(excess_at(i));
      after += std::abs(heights_[i] - height);
    });
    return after < kMostLeft * before;
  }

  /// Tries a lenslet wherever the scan rises above the others, as it does where one reaches in from
  /// beyond the edge.
  void add_missing() {
    constexpr double kDeviations = 4;
    constexpr double kLeastDepthShare = 0.002;
    constexpr double kNear = 0.7;
    constexpr int kSteps = 8;
    const double least = std::max(kDeviations * array_.noise, kLeastDepthShare * depth());
    const double reach = typical_.radius_at(array_.floor);
    std::vector<Index> starts =
        kept_where(all_indices(heights_.size()), [&](Index i) { return excess_at(i) > least; });
    std::ranges::stable_sort(starts, std::greater(), [&](Index i) { return excess_at(i); });
    std::vector<bool> is_tried(heights_.size());
    for (const Index start : starts) {
      // Two that are missing may touch, so that only the samples near the start are taken.
      const auto takes = [&](Index i) {
        if (is_tried[i] || !(excess_at(i) > least) ||
            length(cells_.places[i] - cells_.places[start]) > kNear * reach)
          return false;
        is_tried[i] = true;
        return true;
      };
      if (!takes(start)) continue;
      std::vector<Index> samples = connected_samples(cells_.heights, start, takes);
      std::erase_if(samples, [&](Index i) { return std::isnan(heights_[i]); });
      if (samples.size() < kLeastLensletSamples) continue;
      Conic conic = lenslet_through(samples);
      fit(conic, samples, kSteps);
      if (!is_welcome(conic)) continue;
      lenslets_.push_back(conic);
      claim_samples(static_cast<Index>(lenslets_.size() - 1));
    }
  }

  /// Returns the radius of a disc as large as what shows of one of the larger lenslets.
  [[nodiscard]] double cell_radius() const {
    std::vector<double> areas(lenslets_.size());
    for (const Index owner : owners_) {
      if (owner != kNobody) ++areas[owner];
    }
    return cells_.side * std::sqrt(quantile(areas, kLargeQuantile) / kPi);
  }

  /// Enough caps follow any surface as a whole, but only on lenslets does each follow its own part.
  [[nodiscard]] bool explains_cells() const {
    // Caps on random hills leave half as much again, or more.
    constexpr double kMostNoisePerSag = 0.08;
    const double sag = typical_.apex - typical_.height_at({cell_radius(), 0});
    return array_.noise < kMostNoisePerSag * sag;
  }

  /// A bowed flat lies above the plane here and below it there, so the caps' rims lie beside the
  /// true ones. Returns how far, in cells, or 0 for a flat that is true within the noise.
  [[nodiscard]] double rim_error() const {
    // Dust takes fewer samples than lie beyond this share, and a bow's extreme is twice as far off.
    constexpr double kBulk = 0.9;
    constexpr double kExtremePerBulk = 2;
    std::vector<double> offsets;
    for (std::size_t i = 0; i < owners_.size() && array_.has_flat; ++i) {
      if (owners_[i] == kNobody && !std::isnan(heights_[i]))
        offsets.push_back(std::abs(heights_[i] - array_.floor));
    }
    const double offset = offsets.empty() ? 0 : quantile(std::move(offsets), kBulk);
    if (offset < kInlierDeviations * array_.noise) return 0;
    const double slope = typical_.curvature * typical_.radius_at(array_.floor);
    return kExtremePerBulk * offset / slope / cells_.side;
  }

  /// Tools and lenses both round a valley, which would bend the conics beside it. So the lenslets
  /// are fitted without a wide margin, and it is kept as far as the scan then lies above them.
  void choose_margin() {
    // The margin leaves at least three quarters of a lenslet's width.
    constexpr double kWidestShare = 0.25;
    // A ring of samples is rounded if its median lies above the conics by these shares of the noise
    // and of the depth.
    constexpr double kNoiseShare = 0.5;
    constexpr double kDepthShare = 1e-4;
    const LensletArray sharp = array_;
    clearances_ = clearances_among(owners_, static_cast<int>(cells_.heights.columns));
    const double widest = kWidestShare * cell_radius() / cells_.side;
    array_.margin = widest * cells_.side;
    fit_lenslets();
    std::vector<std::vector<double>> rings(static_cast<std::size_t>(widest) + 1);
    for (std::size_t i = 0; i < owners_.size(); ++i) {
      if (owners_[i] == kNobody || !is_in_margin(i) || std::isnan(heights_[i])) continue;
      rings[std::min(static_cast<std::size_t>(clearances_[i]), rings.size() - 1)].push_back(
          heights_[i] - lenslets_[owners_[i]].height_at(cells_.places[i]));
    }
    const double least = std::max(kNoiseShare * array_.noise, kDepthShare * depth());
    const auto first_sharp = std::ranges::find_if(rings, [&](const std::vector<double>& ring) {
      return ring.empty() || quantile(ring, 0.5) < least;
    });
    const double spoilt = std::max(static_cast<double>(first_sharp - rings.begin()), rim_error());
    if (spoilt == 0) {
      array_ = sharp;
      return;
    }
    // One more ring takes in what the noise hides.
    array_.margin = std::min(spoilt + 1, widest) * cells_.side;
  }

  /// Takes the floor down to the lowest sample that a lenslet explains, or that is in the margin.
  void lower_floor() {
    for (std::size_t i = 0; i < tops_.size(); ++i) {
      if (std::abs(heights_[i] - tops_[i]) < kInlierDeviations * array_.noise ||
          (is_in_margin(i) && is_finite(tops_[i] + heights_[i])))
        array_.floor = std::min(array_.floor, tops_[i]);
    }
  }

  ScanCells cells_;
  LensletArray array_;
  const std::vector<double>& heights_;  ///< They are upright and level.
  std::vector<Conic>& lenslets_;
  double count_;  ///< This many cells have a height.
  Conic typical_;
  std::vector<Conic> vertices_;  ///< These lenslets have enough samples to level the scan.
  std::vector<Index> owners_;    ///< The floor's samples have kNobody.
  std::vector<float> clearances_;
  std::vector<double> tops_;  ///< Each sample has the height of the highest lenslet there.
};

}  // namespace

LensletArray find_lenslets(const Cloud& scan, double spacing) {
  return LensletFinder(scan, spacing).find();
}

}  // namespace bumpfit
