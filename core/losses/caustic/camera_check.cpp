#include "core/losses/caustic/camera_check.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

namespace bumpfit {
namespace {

struct Exposure {
  double gain = 0, ambient = 0;
  double squares = 0;  ///< This is the weighted sum of the squared errors.
  Raster recorded{};
};

/// Blurs both lights, and fits the photograph by their sum and a level. A clipped pixel counts
/// only while the fit stays below it, so the fit is repeated.
Exposure expose(const Photograph& photograph, const Raster& light, const Raster& rounded,
                double blur) {
  constexpr int kRounds = 5;
  // This share of the light's own squares holds the rims' term where the photograph cannot.
  constexpr double kRidge = 1e-6;
  const std::vector<double>& seen = photograph.light.values;
  const Raster direct = blurred(light, blur);
  const Raster other = blurred(rounded, blur);
  // Near the edges the blur averages only what lies inside the picture.
  const Raster cover = blurred({light.columns, light.rows, std::vector(seen.size(), 1.0)}, blur);
  const auto count = static_cast<double>(seen.size());
  const auto terms = [&](std::size_t i) {
    const double scale = count / cover.values[i];
    return Eigen::Vector3d(scale * direct.values[i], scale * (direct.values[i] - other.values[i]),
                           1);
  };
  Eigen::Vector3d factors = Eigen::Vector3d::Zero();
  for (int round = 0; round < kRounds; ++round) {
    Eigen::Matrix3d normal = Eigen::Matrix3d::Zero();
    Eigen::Vector3d side = Eigen::Vector3d::Zero();
    for (std::size_t i = 0; i < seen.size(); ++i) {
      const Eigen::Vector3d row = terms(i);
      if (photograph.is_clipped[i] && row.dot(factors) >= seen[i]) continue;
      normal += photograph.weights[i] * row * row.transpose();
      side += photograph.weights[i] * seen[i] * row;
    }
    normal(1, 1) += kRidge * normal(0, 0);
    factors = normal.ldlt().solve(side);
    if (factors[0] < 0) factors = {0, 0, side[2] / normal(2, 2)};
    if (factors[2] < 0) factors << normal.topLeftCorner<2, 2>().ldlt().solve(side.head<2>()), 0;
  }
  Exposure fit{count * factors[0], factors[2], 0, photograph.light};
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const double value = terms(i).dot(factors);
    fit.recorded.values[i] = photograph.is_clipped[i] ? std::min(value, seen[i]) : value;
    fit.squares += photograph.weights[i] * std::pow(fit.recorded.values[i] - seen[i], 2);
  }
  return fit;
}

/// Returns the blur in pixels that fits best, by a golden-section search of its logarithm.
double best_blur(const Photograph& photograph, const Raster& light, const Raster& rounded) {
  constexpr double kPrecision = 1e-3;
  constexpr Range kBlurs{0.25, 8};
  const auto squares = [&](double log_blur) {
    return expose(photograph, light, rounded, std::exp(log_blur)).squares;
  };
  Range bracket{std::log(kBlurs.low), std::log(kBlurs.high)};
  double best = bracket.low + bracket.size() / std::numbers::phi;
  for (double least = squares(best); bracket.size() > kPrecision;) {
    double worse = bracket.low + bracket.high - best;
    if (const double value = squares(worse); value < least) {
      std::swap(best, worse);
      least = value;
    }
    (worse < best ? bracket.low : bracket.high) = worse;
  }
  return std::exp(best);
}

}  // namespace

void add_camera_scores(const Photograph& photograph, const Raster& rounded, LossCheck& check) {
  const std::vector<double>& seen = photograph.light.values;
  const double blur = best_blur(photograph, check.image, rounded);
  Exposure fit = expose(photograph, check.image, rounded, blur);
  double weights = 0;
  double direct = 0;
  double squares = 0;
  double clipped = 0;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const double weight = photograph.weights[i];
    weights += weight;
    direct += weight * fit.gain * check.image.values[i];
    squares += weight * seen[i] * seen[i];
    clipped += photograph.is_clipped[i] ? weight : 0;
  }
  direct /= weights;
  // A surface that explains nothing leaves all to the ambient light, and its ratio is then capped.
  constexpr double kMostRatio = 1000;
  for (Score& score : check.scores) score.is_minor = score.name != "efficiency";
  check.scores.insert(
      check.scores.begin(),
      {{"photo_error", std::sqrt(fit.squares / squares)},
       {"gain", direct},
       {"ambient", direct > 0 ? std::min(fit.ambient / direct, kMostRatio) : kMostRatio},
       {"blur", blur},
       {"clipped", clipped / weights}});
  check.fine_image = std::move(fit.recorded);
}

}  // namespace bumpfit
