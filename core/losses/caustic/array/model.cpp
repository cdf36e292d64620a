#include "core/losses/caustic/array/model.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/geometry/picture.hpp"

namespace bumpfit {
namespace {

/// A share passes from 0 to 1 over some multiples of this many pixels at a crease.
constexpr double kEdge = 0.35;
/// Shares this many of those from the edge count as 0. They are lowered by that much, to stay
/// continuous.
constexpr double kEdgeReach = 6;
const double kShareAtReach = std::exp(-kEdgeReach);

/// Returns the square root of light and its derivative. It is straight in the dark, where noise is
/// all.
std::pair<double, double> compressed(double light) {
  // This share of the mean light is well above a camera's noise.
  constexpr double kDark = 0.3;
  const double root = std::sqrt(std::max(light, 0.0) + kDark);
  return {root + std::min(light, 0.0) / (2 * root), 1 / (2 * root)};
}

/// A ray falls on three pixels along each axis, as a quadratic B-spline. Its light is then equally
/// wide wherever it lands.
struct Footfall {
  int first;
  std::array<double, 3> shares, slopes;

  explicit Footfall(double at) : first(floor_within(at - 0.5, -1, 1 << 20)) {
    const double t = at - 0.5 - first;
    shares = {(1 - t) * (1 - t) / 2, 0.5 + t * (1 - t), t * t / 2};
    slopes = {t - 1, 1 - 2 * t, t};
  }
  [[nodiscard]] bool fits(std::size_t count) const {
    return first >= 0 && first + 3 <= static_cast<int>(count);
  }
};

/// Blurs by the discrete Gaussian, whose derivative by its variance is half its second difference.
void diffuse(std::vector<double>& light, std::size_t columns, double variance) {
  const auto reach = static_cast<int>(4 * std::sqrt(variance)) + 2;
  const std::vector<double> taps = by_index(2 * reach + 1, [&](int k) {
    return std::exp(-variance) * std::cyl_bessel_i(std::abs(k - reach), variance);
  });
  const auto width = static_cast<int>(columns);
  filter_rows_and_columns(light, {width, static_cast<int>(light.size()) / width, 0, width}, taps);
}

/// Returns the cost of uneven heights, and adds its gradient. Arrays are made with level apexes,
/// with level rims or in between, so an apex follows the power in a straight line. One photograph
/// hardly tells such an array from a wider one on a dome, and this decides between them.
double unevenness(const ParaxialArray& array, double pitch, std::span<Unknowns> gradient) {
  // A crease that lies a thirtieth of the pitch off then costs about what a spot's noise does.
  constexpr double kWeight = 1.5;
  // Powers that vary by less than this say nothing of the line's slope.
  constexpr double kLeastSpread = 0.05;
  const auto centered = [&](const auto& at) {
    std::vector<double> values = by_index(array.size(), at);
    for (const double mean = mean_of(values); double& value : values) value -= mean;
    return values;
  };
  const auto apexes = centered([&](Index i) { return array.height(i, array.center(i)); });
  const auto powers = centered([&](Index i) { return array.rows[i].at[ParaxialArray::kPower]; });
  const double ridge = kLeastSpread * kLeastSpread;
  const double slope =
      sum_of_products(apexes, powers) /
      (sum_of_products(powers, powers) + ridge * static_cast<double>(array.size()));
  const double weight = kWeight / (pitch * pitch);
  double cost = 0;
  for (std::size_t i = 0; i < array.size(); ++i) {
    const Point r = array.center(i) - array.anchors[i];
    const double error = apexes[i] - slope * powers[i];
    cost += weight * (error * error + ridge * slope * slope);
    gradient[i].add(2 * weight * error, {{1, r.x, r.y, (array.rim - dot(r, r)) / 2 - slope}});
  }
  return cost;
}

/// Returns the cost of the form errors, and adds its gradient. It holds those that no spot shows.
double form_cost(const ParaxialArray& array, double pitch, std::span<Unknowns> gradient) {
  // Coma and trefoil cost more, since they can mimic the outline that tells a focus's side.
  constexpr std::array<double, kFormErrors> kWeights = {0.05, 0.05, 0.15, 0.15, 0.15, 0.15};
  double cost = 0;
  for (std::size_t i = 0; i < array.size(); ++i) {
    for (std::size_t k = 0; k < kFormErrors; ++k) {
      const double error = array.rows[i].at[ParaxialArray::kFirstFormError + k];
      cost += kWeights[k] * pitch * pitch * error * error;
      gradient[i].at[ParaxialArray::kFirstFormError + k] += 2 * kWeights[k] * pitch * pitch * error;
    }
  }
  return cost;
}

/// Returns the slope of each form error at r from a lenslet's anchor. None moves its spot as a
/// whole.
std::array<Point, kFormErrors> form_slopes(Point r, double pitch) {
  // This is the mean of r . r over a lenslet, in squared pitches.
  constexpr double kMeanSquare = 0.16;
  const double ring = 2 * (dot(r, r) / pitch - kMeanSquare * pitch);
  const double even = (r.x * r.x - r.y * r.y) / pitch;
  const double odd = 2 * r.x * r.y / pitch;
  return {
      {{r.x, -r.y}, {r.y, r.x}, {ring + even, odd}, {odd, ring - even}, {even, -odd}, {odd, even}}};
}

}  // namespace

/// Says where a lenslet throws its pixels, in one photograph.
struct ArrayModel::Throw {
  Point anchor{}, middle{};
  double scale = 1;
  double rate = 0;  ///< This is how the scale changes with the power.
  std::array<double, kFormErrors> errors{};

  Point operator()(Point p, double pitch) const {
    Point to = middle + scale * (p - anchor);
    const auto slopes = form_slopes(p - anchor, pitch);
    for (std::size_t k = 0; k < kFormErrors; ++k) to = to + errors[k] * slopes[k];
    return to;
  }
};

ArrayModel::ArrayModel(std::vector<ArrayPhotograph> photographs, const ParaxialArray& array,
                       double pitch)
    : photographs_(std::move(photographs)),
      columns_(photographs_[0].light.columns),
      rows_(photographs_[0].light.rows),
      pitch_(pitch),
      field_{array.pupil().center,
             std::min(array.pupil().diameter, static_cast<double>(std::max(columns_, rows_)))},
      rays_(rows_) {
  // A lenslet has about six neighbours, and seldom takes a place that is nearer to all of them.
  constexpr std::size_t kNear = 6;
  const Neighbours neighbours(array.anchors);
  near_ = row_by_row(divide_up(columns_, kTile), divide_up(rows_, kTile), [&](double x, double y) {
    std::vector<Index> near =
        mapped(neighbours.nearest(kTile * Point{x + 0.5, y + 0.5}, kNear), &Neighbour::index);
    near.push_back(static_cast<Index>(array.size()));
    return near;
  });
  for (ArrayPhotograph& photograph : photographs_) {
    for (double& light : photograph.light.values) light = compressed(light).first;
  }
}

/// Its mean over the field is 0, so that vignetting does not change the gain.
double ArrayModel::outerness(Point p) const {
  return 4 * dot(p - field_.center, p - field_.center) / (field_.diameter * field_.diameter) - 0.5;
}

void ArrayModel::divide(const ParaxialArray& array) {
  const auto& plate = array.plate();
  const Point pupil = array.pupil().center;
  parallel_for(rows_, [&](std::size_t y) {
    std::vector<Ray>& rays = rays_[y];
    rays.clear();
    std::vector<double> heights;
    for (std::size_t x = 0; x < columns_; ++x) {
      const Point p{static_cast<double>(x), static_cast<double>(y)};
      // The pupil opens in a smooth step, two pixels wide.
      const double inside =
          min_of((plate[ParaxialArray::kPupilRadius] - length(p - pupil) + 1) / 2, 1.0);
      if (!(inside > 0)) continue;
      const double open = inside * inside * (3 - 2 * inside);
      const double lit = open * std::exp(plate[ParaxialArray::kVignetting] * outerness(p));
      const std::vector<Index>& near = near_[y / kTile * divide_up(columns_, kTile) + x / kTile];
      heights.clear();
      for (const Index i : near) heights.push_back(array.height(i, p) / (kEdge * pitch_));
      const double top = std::ranges::max(heights);
      const std::size_t first = rays.size();
      double sum = 0;
      for (std::size_t k = 0; k < near.size(); ++k) {
        if (!(heights[k] > top - kEdgeReach)) continue;
        const double weight = heights[k] == top ? 1 : std::exp(heights[k] - top);
        rays.push_back(
            {near[k], p, weight - kShareAtReach, weight, lit, 3 * inside * (1 - inside) / open});
        sum += rays.back().share;
        if (heights[k] == top) std::swap(rays[first], rays.back());
      }
      for (Ray& ray : std::span(rays).subspan(first)) {
        ray.share /= sum;
        ray.rate /= sum * kEdge * pitch_;
      }
    }
  });
}

std::vector<ArrayModel::Throw> ArrayModel::throws(const ParaxialArray& array, std::size_t k) const {
  // Fresnel's pattern at an edge is half bright 0.25 sqrt(wavelength distance scale) inside the
  // shadow's edge, and a spot's edge lies half a pitch from its middle.
  constexpr double kNarrowing = 0.5;
  const double distance = photographs_[k].distance;
  const double narrowing = kNarrowing * photographs_[k].diffraction / pitch_;
  std::vector<Throw> throws = by_index(array.size(), [&](Index i) {
    const double by_rays = 1 - distance * array.rows[i].at[ParaxialArray::kPower];
    const double root = std::sqrt(std::abs(by_rays));
    const double kept = narrowing > 0 ? root / (root + narrowing) : 1;
    Throw way{array.anchors[i], array.anchors[i] + distance * array.shift(i) + array.slip(k),
              kept * by_rays, -distance * kept * (3 - kept) / 2};
    for (std::size_t j = 0; j < kFormErrors; ++j)
      way.errors[j] = distance * array.rows[i].at[ParaxialArray::kFirstFormError + j];
    return way;
  });
  throws.push_back({{}, array.slip(k)});
  return throws;
}

std::vector<double> ArrayModel::expose(const ParaxialArray& array, std::size_t k,
                                       std::vector<double>& costs, Unknowns* gradient) const {
  // A step that overshoots must not ask for a blur without end.
  constexpr double kMostVariance = 100;
  const ArrayPhotograph& photograph = photographs_[k];
  const auto& camera = array.rows[array.size() + 1 + k].at;
  const double gain = std::exp(camera[ParaxialArray::kLogGain]);
  const double variance = min_of(std::exp(camera[ParaxialArray::kLogVariance]), kMostVariance);
  const std::vector<Throw> ways = throws(array, k);
  std::vector<double> light(columns_ * rows_);
  for (const std::vector<Ray>& row : rays_) {
    for (const Ray& ray : row) {
      const Point to = ways[ray.lenslet](ray.from, pitch_);
      const Footfall across(to.x);
      const Footfall down(to.y);
      if (!across.fits(columns_) || !down.fits(rows_)) continue;
      for (std::size_t y = 0; y < 3; ++y) {
        double* pixels = &light[(down.first + y) * columns_ + across.first];
        const double flux = gain * ray.lit * ray.share * down.shares[y];
        for (std::size_t x = 0; x < 3; ++x) pixels[x] += flux * across.shares[x];
      }
    }
  }
  diffuse(light, columns_, variance);

  std::vector<double> pulls(light.size());
  Unknowns sums;
  for (std::size_t i = columns_; i + columns_ < light.size(); ++i) {
    if (photograph.weights[i] == 0) continue;
    const auto [root, rate] = compressed(light[i] + camera[ParaxialArray::kAmbient] +
                                         camera[ParaxialArray::kGlow] * photograph.glow[i]);
    const double error = root - photograph.light.values[i];
    if (photograph.is_clipped[i] && error > 0) continue;
    costs[i] += photograph.weights[i] * error * error;
    pulls[i] = 2 * photograph.weights[i] * error * rate;
    const double laplacian =
        light[i - 1] + light[i + 1] + light[i - columns_] + light[i + columns_] - 4 * light[i];
    sums.add(pulls[i], {{light[i], 1, photograph.glow[i], variance * laplacian / 2}});
    pulls[i] *= gain;
  }
  if (gradient == nullptr) return {};
  *gradient = sums;
  diffuse(pulls, columns_, variance);
  return pulls;
}

std::vector<double> ArrayModel::costs(const ParaxialArray& array) {
  std::vector<double> costs(columns_ * rows_);
  for (std::size_t k = 0; k < photographs_.size(); ++k) expose(array, k, costs, nullptr);
  return costs;
}

double ArrayModel::evaluate(const ParaxialArray& array, std::span<Unknowns> gradient) {
  divide(array);
  std::ranges::fill(gradient, Unknowns{});
  std::vector<double> values(photographs_.size());
  std::vector<std::vector<double>> pulls(photographs_.size());
  parallel_for(photographs_.size(), [&](std::size_t k) {
    std::vector<double> costs(columns_ * rows_);
    pulls[k] = expose(array, k, costs, &gradient[array.size() + 1 + k]);
    values[k] = sum_of(costs);
  });
  pull_back(array, pulls, gradient);
  return sum_of(values) + unevenness(array, pitch_, gradient) + form_cost(array, pitch_, gradient);
}

void ArrayModel::pull_back(const ParaxialArray& array,
                           const std::vector<std::vector<double>>& pulls,
                           std::span<Unknowns> gradient) const {
  const Point pupil = array.pupil().center;
  const auto ways = by_index(photographs_.size(), [&](Index k) { return throws(array, k); });
  struct Pull {
    double by_flux;
    Point by_shift, by_power;  // The last is for each pixel from the anchor.
  };
  std::vector<Pull> upstream;
  for (const std::vector<Ray>& row : rays_) {
    for (auto first = row.begin(); first != row.end();) {
      const Point p = first->from;
      const double lit = first->lit;
      upstream.clear();
      double mean = 0;
      for (auto ray = first; ray != row.end() && ray->from.x == p.x; ++ray) {
        auto& [by_flux, by_shift, by_power] = upstream.emplace_back();
        for (std::size_t k = 0; k < photographs_.size(); ++k) {
          const Throw& way = ways[k][ray->lenslet];
          const Point to = way(p, pitch_);
          const Footfall across(to.x);
          const Footfall down(to.y);
          if (!across.fits(columns_) || !down.fits(rows_)) continue;
          for (std::size_t y = 0; y < 3; ++y) {
            const double* pixels = &pulls[k][(down.first + y) * columns_ + across.first];
            const double pull = std::inner_product(pixels, pixels + 3, across.shares.begin(), 0.0);
            const double rise = std::inner_product(pixels, pixels + 3, across.slopes.begin(), 0.0);
            by_flux += down.shares[y] * pull;
            const Point by_place{down.shares[y] * rise, down.slopes[y] * pull};
            by_shift = by_shift + photographs_[k].distance * by_place;
            by_power = by_power + way.rate * by_place;
            auto& camera = gradient[array.size() + 1 + k].at;
            camera[ParaxialArray::kSlipX] += lit * ray->share * by_place.x;
            camera[ParaxialArray::kSlipY] += lit * ray->share * by_place.y;
          }
        }
        mean += ray->share * by_flux;
      }
      gradient[array.size()].at[ParaxialArray::kVignetting] += mean * lit * outerness(p);
      if (first->opening > 0) {
        const Point outwards = 1 / std::max(length(p - pupil), 1.0) * (p - pupil);
        gradient[array.size()].add(mean * lit * first->opening, {{outwards.x, outwards.y, 1}});
      }
      // The shares follow the heights below the first ray's, so that one gets what the others lose.
      double by_top = 0;
      for (std::size_t k = upstream.size(); k-- > 0;) {
        const Ray& ray = first[static_cast<std::ptrdiff_t>(k)];
        const auto& [by_flux, by_shift, by_power] = upstream[k];
        const double by_height = k > 0 ? lit * ray.rate * (by_flux - mean) : by_top;
        by_top -= by_height;
        if (ray.lenslet == array.size()) {
          gradient[ray.lenslet].at[ParaxialArray::kPlaneLevel] += by_height;
          continue;
        }
        const Point r = p - array.anchors[ray.lenslet];
        gradient[ray.lenslet].add(by_height, {{1, r.x, r.y, (array.rim - dot(r, r)) / 2}});
        Unknowns by_ray{{0, by_shift.x, by_shift.y, dot(by_power, r)}};
        const auto slopes = form_slopes(r, pitch_);
        for (std::size_t j = 0; j < kFormErrors; ++j)
          by_ray.at[ParaxialArray::kFirstFormError + j] = dot(by_shift, slopes[j]);
        gradient[ray.lenslet].add(lit * ray.share, by_ray);
      }
      first += std::ssize(upstream);
    }
  }
}

}  // namespace bumpfit
