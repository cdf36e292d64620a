#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/losses/caustic/inspection.hpp"

namespace bumpfit {
namespace {

struct Exposure {
  double gain = 0, ambient = 0;
  double squares = 0;  ///< This is the weighted sum of the squared errors.
  Raster recorded{};
};

/// Blurs the light, and fits the photograph by a multiple of it and a level. A clipped pixel counts
/// only while the fit stays below it, so the fit is repeated.
Exposure expose(const Photograph& photograph, const Raster& light, double blur) {
  const int rounds = std::ranges::count(photograph.is_clipped, true) > 0 ? 5 : 1;

  const std::vector<double>& seen = photograph.light.values;
  const Raster direct = blurred(light, blur);

  // Near the edges the blur averages only what lies inside the picture.
  const Raster cover = blurred({light.columns, light.rows, std::vector(seen.size(), 1.0)}, blur);
  const auto count = static_cast<double>(seen.size());
  const auto terms = [&](std::size_t i) {
    return Eigen::Vector2d(count * direct.values[i] / cover.values[i], 1);
  };
  Eigen::Vector2d factors = Eigen::Vector2d::Zero();
  for (int round = 0; round < rounds; ++round) {
    Eigen::Matrix2d normal = Eigen::Matrix2d::Zero();
    Eigen::Vector2d side = Eigen::Vector2d::Zero();
    for (std::size_t i = 0; i < seen.size(); ++i) {
      const Eigen::Vector2d row = terms(i);
      if (photograph.is_clipped[i] && row.dot(factors) >= seen[i]) continue;
      normal += photograph.weights[i] * row * row.transpose();
      side += photograph.weights[i] * seen[i] * row;
    }

    factors = normal.ldlt().solve(side);
    if (!(factors[0] > 0)) factors = {0, side[1] / normal(1, 1)};
    if (factors[1] < 0) factors = {side[0] / normal(0, 0), 0};
  }
  Exposure fit{count * factors[0], factors[1], 0, photograph.light};
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const double value = terms(i).dot(factors);
    fit.recorded.values[i] = photograph.is_clipped[i] ? std::min(value, seen[i]) : value;
    fit.squares += photograph.weights[i] * std::pow(fit.recorded.values[i] - seen[i], 2);
  }
  return fit;
}

/// Returns the blur in pixels that fits best, by a golden-section search of its logarithm.
double best_blur(const Photograph& photograph, const Raster& light) {
  constexpr double kPrecision = 1e-3;
  constexpr Range kBlurs{0.25, 8};
  const auto squares = [&](double log_blur) {
    return expose(photograph, light, std::exp(log_blur)).squares;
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

/// `rounded` is the light of facets twice as wide.
void add_camera_scores(const Photograph& photograph, const Raster& rounded, LossCheck& check) {
  const std::vector<double>& seen = photograph.light.values;
  // Facets across a crease scatter light that the real part does not, and wide ones twice as much.
  // Removing all of that also sharpens the light, and would overstate the blur by a tenth.
  constexpr double kRemoved = 0.7;
  Raster light = check.image;
  for (std::size_t i = 0; i < seen.size(); ++i)
    light.values[i] += kRemoved * (light.values[i] - rounded.values[i]);
  const double blur = best_blur(photograph, light);
  Exposure fit = expose(photograph, light, blur);
  double weights = 0;
  double direct = 0;
  double sum = 0;
  double squares = 0;
  double clipped = 0;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const double weight = photograph.weights[i];
    weights += weight;
    direct += weight * fit.gain * check.image.values[i];
    sum += weight * seen[i];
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
       {"unexplained", fit.squares / (squares - sum * sum / weights)},
       {"gain", direct},
       {"ambient", direct > 0 ? std::min(fit.ambient / direct, kMostRatio) : kMostRatio},
       {"blur", blur},
       {"clipped", clipped / weights}});
  check.fine_image = std::move(fit.recorded);
}

}  // namespace

LossCheck check_photograph(const Surface& top, const CausticScene& scene) {
  // Light that is gathered into spots is as quiet with fewer rays.
  const double rays = rays_to_trace(top, scene, scene.photograph.value().is_gapless ? 64 : 256);
  const TracedLight traced = trace_light(top, scene, rays);
  LossCheck check = light_scores(scene, traced);
  TracedLight wide = trace_light(top, scene, rays, true);
  for (double& light : wide.image.values)
    light *= traced.incident > 0 ? wide.incident / traced.incident : 0;
  add_camera_scores(scene.photograph.value(), wide.image, check);
  return check;
}

std::vector<Panel> panels_of_photograph(const LossCheck& check, const CausticScene& scene) {
  const Photograph& photograph = scene.photograph.value();
  std::vector<Panel> row =
      picture_panels(photograph.light, check.fine_image, std::ranges::max(photograph.light.values),
                     photograph.weights);
  row[0].title = "Photograph";
  row[1].remark = fmt::format("ambient {:.2f}, blur {:.2f} pixels", check.score("ambient"),
                              check.score("blur"));
  row[2].remark = fmt::format("photo error {:.4f}", check.score("photo_error"));
  return row;
}

}  // namespace bumpfit
