#include "core/losses/caustic/array/fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/host_executor.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/geometry/picture.hpp"
#include "core/optimize/minimizer.hpp"

namespace bumpfit {
namespace {

using enum ParaxialArray::OfLenslet;
using enum ParaxialArray::OfPlate;
using enum ParaxialArray::OfCamera;

/// The array's rows, as the optimizer takes them.
struct ArrayRows {
  using Row = Unknowns;
  using Vector = Unknowns;
  static constexpr int kSize = std::tuple_size_v<decltype(Unknowns::at)>;
  struct Metric {
    Unknowns units;  ///< These steps cost about the same. An unknown that is held has 0.

    [[nodiscard]] Vector times(Vector v) const {
      for (int k = 0; k < kSize; ++k) v.at[k] *= units.at[k] * units.at[k];
      return v;
    }
  };

  View<Row> rows;
  View<const Vector> gradient;
  View<const Metric> metrics;

  static bool is_computable(const Row& row) { return is_finite(sum_of(row.at)); }
  [[nodiscard]] Row step(std::size_t i, const StepSize&, const auto&) const { return rows[i]; }
  [[nodiscard]] Linearization<Vector, Metric> linearize(std::size_t i, double) const {
    return {gradient[i], metrics[i]};
  }
  static Vector difference(Row to, const Row& from) {
    to.add(-1, from);
    return to;
  }
  static Row retract(Row row, const Vector& step) {
    row.add(1, step);
    return row;
  }
};

/// Returns the same array on pixels that are `factor` times as many across.
ParaxialArray magnified(ParaxialArray array, double factor) {
  const auto moved = [&](double x) { return factor * (x + 0.5) - 0.5; };
  const double square = factor * factor;
  array.rim *= square;
  for (std::size_t i = 0; i < array.size(); ++i) {
    array.anchors[i] = {moved(array.anchors[i].x), moved(array.anchors[i].y)};
    auto& at = array.rows[i].at;
    at[kLevel] *= square;
    at[kShiftX] *= factor;
    at[kShiftY] *= factor;
  }
  for (Unknowns& camera : std::span(array.rows).subspan(array.size() + 1)) {
    camera.at[kSlipX] *= factor;
    camera.at[kSlipY] *= factor;
  }
  auto& plate = array.plate();
  plate = {moved(plate[kPupilX]), moved(plate[kPupilY]), factor * plate[kPupilRadius],
           square * plate[kPlaneLevel], plate[kVignetting]};
  return array;
}

/// Returns the photograph with each `bin` by `bin` pixels joined, and then blurred.
ArrayPhotograph softened(const ArrayPhotograph& photograph, std::size_t bin, double blur,
                         double pitch) {
  // A pixel that takes more than this share of its light from clipped or masked ones counts as they
  // do.
  constexpr double kSpoilt = 0.05;
  // The glow is this many pitches wide.
  constexpr double kGlowWidth = 0.35;
  const std::size_t columns = photograph.light.columns;
  const auto soft = [&](const auto& at) {
    Raster binned{columns / bin, photograph.light.rows / bin, {}};
    binned.values.resize(binned.columns * binned.rows);
    for (std::size_t y = 0; y < bin * binned.rows; ++y) {
      for (std::size_t x = 0; x < bin * binned.columns; ++x) {
        binned.values[y / bin * binned.columns + x / bin] +=
            at(y * columns + x) / static_cast<double>(bin * bin);
      }
    }
    return blurred(std::move(binned), blur);
  };
  ArrayPhotograph result{
      soft([&](std::size_t i) { return photograph.light.values[i]; }),
      soft([&](std::size_t i) { return photograph.weights[i]; }).values,
      mapped(soft([&](std::size_t i) { return photograph.is_clipped[i] ? 1.0 : 0.0; }).values,
             [](double share) { return share > kSpoilt; }),
      photograph.distance, photograph.diffraction / static_cast<double>(bin)};
  const Raster masked = soft([&](std::size_t i) { return photograph.weights[i] > 0 ? 0.0 : 1.0; });
  for (std::size_t i = 0; i < masked.values.size(); ++i) {
    if (masked.values[i] > kSpoilt) result.weights[i] = 0;
  }
  result.glow = blurred(result.light, kGlowWidth * pitch).values;
  return result;
}

/// A fit at one sharpness, on pixels that are no finer than that needs.
class ArrayStage {
 public:
  /// The photographs are blurred by `blur_share` of the pitch.
  ArrayStage(const std::vector<ArrayPhotograph>& photographs, const ParaxialArray& array,
             double pitch, double blur_share, bool fits_pupil)
      : bin_(std::max(std::floor(blur_share * pitch / kLeastBlur), 1.0)),
        pitch_(pitch / bin_),
        fits_pupil_(fits_pupil),
        array_(magnified(array, 1 / bin_)),
        model_(mapped(photographs,
                      [&](const ArrayPhotograph& photograph) {
                        return softened(photograph, static_cast<std::size_t>(bin_),
                                        blur_share * pitch_, pitch_);
                      }),
               array_, pitch_) {
    // A camera and diffraction usually blur by about this share of the pitch.
    constexpr double kOwnBlur = 0.03;
    for (Unknowns& camera : std::span(array_.rows).last(photographs.size()))
      camera.at[kLogVariance] = 2 * std::log(std::hypot(blur_share, kOwnBlur) * pitch_);
    if (array_.size() == 0) return;
    const std::vector<Point> spots =
        by_index(array_.size(), [&](Index i) { return array_.anchors[i] + array_.shift(i); });
    const Neighbours neighbours(spots);
    owners_ = row_by_row(photographs[0].light.columns / static_cast<std::size_t>(bin_),
                         model_.rays().size(), [&](double x, double y) {
                           return neighbours.nearest({x, y}, 1)[0].index;
                         });
  }

  [[nodiscard]] ParaxialArray array() const { return magnified(array_, bin_); }

  /// Returns the loss. The unknowns are so well scaled that more steps gain nothing.
  double descend(int steps = 15) {
    const std::vector<ArrayRows::Metric> metrics = step_units();
    std::vector<Unknowns> gradient(array_.rows.size());
    double loss = 0;
    HostExecutor exec;
    Minimizer<HostExecutor, ArrayRows> minimizer(exec, {&loss, 1}, {1}, 1);
    BlockState<ArrayRows> state{array_.rows};
    minimizer.start({.steps = steps, .method = Method::kLbfgs}, {}, {}, {state});
    minimizer.advance(steps, [&] { loss = model_.evaluate(array_, gradient); },
                      {{view_of(array_.rows), view_of(gradient), view_of(metrics)}});
    minimizer.save(false, {state});
    array_.rows = state.best;
    return minimizer.progress().best_objective;
  }

  /// Gives each lenslet the power that explains its spot best, on either side of its focus, and
  /// descends from there. All are tried at once, each with the part of the plate that it has now.
  double scan_powers() {
    // These powers give spots that are nearly as wide as their lenslets, or wider.
    constexpr Range kPowers{0.2, 2.3};
    constexpr int kTrials = 30;
    anchor();
    for (Unknowns& row : std::span(array_.rows).first(array_.size()))
      std::ranges::fill(std::span(row.at).last(kFormErrors), 0);
    std::vector<double> least(array_.size(), kInfinity);
    ParaxialArray trial = array_;
    for (int k = 0; k <= kTrials && array_.size() > 0; ++k) {
      const double power = kPowers.low + kPowers.size() * k / kTrials;
      for (std::size_t i = 0; i < array_.size(); ++i) trial.rows[i].at[kPower] = power;
      const std::vector<double> costs = costs_by_lenslet(trial);
      for (std::size_t i = 0; i < array_.size(); ++i) {
        if (!(costs[i] < least[i])) continue;
        least[i] = costs[i];
        array_.rows[i].at[kPower] = power;
      }
    }
    return descend();
  }

  /// Tries each lenslet on the other side of its focus again, but lets the creases follow. In one
  /// photograph they may have bent to suit the wrong side.
  void try_other_sides() {
    // One lenslet in this many is tried at a time, so that few of them are neighbours.
    constexpr std::size_t kTurns = 6;
    constexpr int kSteps = 8;
    // Lenslets are mostly alike, so a power that lies one deviation from the mean counts as this
    // share of a usual spot's cost.
    constexpr double kUnlikeness = 0.15;
    constexpr double kLeastVariance = 0.003;
    for (std::size_t turn = 0; turn < std::min(kTurns, array_.size()); ++turn) {
      anchor();
      ParaxialArray kept = array_;
      const std::vector<double> before = costs_by_lenslet(kept);
      const auto powers = by_index(kept.size(), [&](Index i) { return kept.rows[i].at[kPower]; });
      const double mean = mean_of(powers);
      const auto deviation = [&](double power) { return (power - mean) * (power - mean); };
      const double weight = kUnlikeness * quantile(before, 0.5) /
                            (mean_of(mapped(powers, deviation)) + kLeastVariance);
      for (std::size_t i = turn; i < array_.size(); i += kTurns) {
        auto& at = array_.rows[i].at;
        at[kPower] = std::max(2 - at[kPower], kLeastPower);
        // The same spot then needs the opposite astigmatism.
        at[kFirstFormError] *= -1;
        at[kFirstFormError + 1] *= -1;
      }
      descend(kSteps);
      model_.divide(array_);
      const std::vector<double> after = costs_by_lenslet(array_);
      const Neighbours neighbours(array_.anchors);
      for (std::size_t i = turn; i < array_.size(); i += kTurns) {
        double gain = weight * (deviation(powers[i]) - deviation(array_.rows[i].at[kPower]));
        for (const Neighbour& near : neighbours.nearest(array_.anchors[i], 6)) {
          if (near.index == i || near.index % kTurns != turn)
            gain += before[near.index] - after[near.index];
        }
        if (gain > 0) kept.rows[i] = array_.rows[i];
      }
      array_ = std::move(kept);
      descend(kSteps);
    }
  }

  /// Removes what takes no light or is no lens, and raises a plane that is hidden. Returns the
  /// plane's share of the light.
  double tidy() {
    // The plane stays this share of the squared pitch under the lenslets, a tenth of their sag.
    constexpr double kClearance = 0.015;
    const std::vector<double> areas = anchor();
    double lowest = kInfinity;
    for (const auto& row : model_.rays()) {
      for (const ArrayModel::Ray& ray : row)
        lowest = std::min(lowest, array_.height(ray.lenslet, ray.from));
    }
    double& level = array_.plate()[kPlaneLevel];
    if (is_finite(lowest)) level = std::max(level, lowest - kClearance * pitch_ * pitch_);
    const auto stays = [&](Index i) {
      return i >= array_.size() || (areas[i] >= 1 && array_.rows[i].at[kPower] > kLeastPower / 2 &&
                                    array_.height(i, array_.center(i)) > level &&
                                    length(array_.center(i) - array_.anchors[i]) < pitch_);
    };
    array_ = {kept_where(array_.anchors, stays), array_.rim, kept_where(array_.rows, stays)};
    return areas.back() / sum_of(areas);
  }

 private:
  /// Pixels are joined as long as the blur spans this many of them.
  static constexpr double kLeastBlur = 0.7;
  /// A weaker lenslet throws no spot that stands out.
  static constexpr double kLeastPower = 0.2;

  /// Returns steps that each change the light about as much as a spot's shift does. An unknown that
  /// acts on many lenslets takes a step that is less by the root of their number.
  [[nodiscard]] std::vector<ArrayRows::Metric> step_units() const {
    const double count = array_.size() > 0 ? static_cast<double>(array_.size())
                                           : std::pow(array_.pupil().diameter / pitch_, 2) + 1;
    const double shift = 3 / pitch_;
    const double power = 4 * shift / pitch_;
    const double rim = fits_pupil_ ? shift / std::sqrt(std::sqrt(count)) : 0;
    const double all = shift / std::sqrt(count);
    std::vector<ArrayRows::Metric> units(
        array_.size(),
        {{{shift * pitch_, shift, shift, power, power, power, power, power, power, power}}});
    units.push_back({{{rim, rim, rim, all * pitch_, all}}});
    // A glow that is the photograph itself could stand in for a bare plate's light.
    units.resize(array_.rows.size(),
                 {{{0.5 * all, 0.2 * all, array_.size() > 0 ? 0.3 * all : 0, 2 * all, all, all}}});
    // The first photograph sets the frame.
    units[array_.size() + 1].units.at[kSlipX] = units[array_.size() + 1].units.at[kSlipY] = 0;
    return units;
  }

  /// Moves each anchor to the middle of its lenslet's light without changing the surface, and
  /// returns how much light each has.
  std::vector<double> anchor() {
    model_.divide(array_);
    std::vector<double> areas(array_.size() + 1);
    std::vector<Point> sums(areas.size());
    for (const auto& row : model_.rays()) {
      for (const ArrayModel::Ray& ray : row) {
        areas[ray.lenslet] += ray.lit * ray.share;
        sums[ray.lenslet] = sums[ray.lenslet] + ray.lit * ray.share * ray.from;
      }
    }
    for (std::size_t i = 0; i < array_.size(); ++i) {
      if (!(areas[i] >= 1)) continue;
      const Point to = 1 / areas[i] * sums[i];
      auto& at = array_.rows[i].at;
      const Point slope = array_.shift(i) - at[kPower] * (to - array_.anchors[i]);
      at[kLevel] = array_.height(i, to) - at[kPower] * array_.rim / 2;
      at[kShiftX] = slope.x;
      at[kShiftY] = slope.y;
      array_.anchors[i] = to;
    }
    return areas;
  }

  std::vector<double> costs_by_lenslet(const ParaxialArray& array) {
    const std::vector<double> costs = model_.costs(array);
    std::vector<double> sums(array.size());
    for (std::size_t k = 0; k < costs.size(); ++k) sums[owners_[k]] += costs[k];
    return sums;
  }

  double bin_, pitch_;
  bool fits_pupil_;
  ParaxialArray array_;
  ArrayModel model_;
  std::vector<Index> owners_;  ///< This is the lenslet whose spot lies nearest to each pixel.
};

}  // namespace

ArrayFit fit_array(std::vector<ArrayPhotograph> photographs, const Foci& foci,
                   std::optional<Disc> pupil) {
  // These are shares of the pitch. The first blur hides a spot's shape, and the last only noise.
  constexpr std::array kBlurs = {0.07, 0.045, 0.02};
  const double pitch = foci.pitch;
  const Disc start = pupil.value_or(foci.pupil);
  const double area = std::min(kPi * start.diameter * start.diameter / 4,
                               static_cast<double>(photographs[0].light.values.size()));
  for (ArrayPhotograph& photograph : photographs) {
    const double dark = dark_level(photograph.light, pitch);
    const double mean = (sum_of(photograph.light.values) -
                         dark * static_cast<double>(photograph.light.values.size())) /
                        area;
    for (double& light : photograph.light.values) light = (light - dark) / mean;
  }
  const auto stage_of = [&](const ParaxialArray& array, double blur) {
    return ArrayStage(photographs, array, pitch, blur, !pupil);
  };
  const auto rough_fit = [&](double plane) {
    // The lenslets start in focus, with the level 0 at half a pitch from their centers.
    ParaxialArray array{
        foci.is_gapless ? foci.places : std::vector<Point>(), pitch * pitch / 4, {}};
    array.rows.resize(array.size(), {{0, 0, 0, 1}});
    array.rows.push_back({{start.center.x, start.center.y, start.diameter / 2, plane}});
    array.rows.resize(array.rows.size() + photographs.size());
    ArrayStage stage = stage_of(array, kBlurs[0]);
    stage.scan_powers();
    const double loss = stage.scan_powers();
    return std::pair(loss, stage.array());
  };

  // No gradient raises a plane that is hidden, so it starts once far below and once at that level.
  double plane = -pitch * pitch;
  auto best = rough_fit(plane);
  if (auto other = rough_fit(0); other.first < best.first) {
    best = std::move(other);
    plane = 0;
  }
  ArrayFit fit;
  if (photographs.size() > 1) {
    // An array of equal lenslets fits nearly as well either way, and the config is then believed.
    constexpr double kClearlyBetter = 0.55;
    auto [nearest, farthest] =
        std::ranges::minmax_element(photographs, {}, &ArrayPhotograph::distance);
    const auto exchange = [&one = *nearest, &other = *farthest] {
      std::swap(one.distance, other.distance);
      std::swap(one.diffraction, other.diffraction);
    };
    exchange();
    const double swapped = rough_fit(plane).first;
    fit.has_swapped_distances = swapped < kClearlyBetter * best.first;
    exchange();
  }
  ArrayStage middle = stage_of(best.second, kBlurs[1]);
  middle.scan_powers();
  middle.scan_powers();
  if (photographs.size() == 1) middle.try_other_sides();
  ArrayStage last = stage_of(middle.array(), kBlurs[2]);
  last.descend();
  fit.gaps = last.tidy();
  fit.array = last.array();
  return fit;
}

}  // namespace bumpfit
