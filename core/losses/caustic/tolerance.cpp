// Traces of a picture under other light than it was designed for.
#include <fmt/format.h>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/losses/caustic/lamp_scores.hpp"
#include "core/optics/material.hpp"

namespace bumpfit {
namespace {

constexpr double kWallRaysPerPixel = 1024;

/// Returns the scene with only a wall, of half the bins, which the score's blur still hides.
CausticScene with_coarse_wall(const CausticScene& scene) {
  CausticScene coarse;
  static_cast<OpticalBench&>(coarse) = scene;
  const auto reduced = [](const PlacedPicture& fine, std::size_t bins) {
    PlacedPicture placed{resampled(fine.picture, bins), fine.middle};
    placed.pixel = Box{{}, fine.size()}.longer_side() / static_cast<double>(bins);
    const double sum = sum_of(placed.picture.values);
    for (double& value : placed.picture.values) value /= sum;
    if (!fine.weights.empty()) placed.weights = resampled(fine.weight_picture(), bins).values;
    return placed;
  };
  coarse.target = scene.target;
  coarse.is_patch = scene.is_patch;
  coarse.wall = reduced(scene.wall, CausticScene::kWallBins / 2);
  return coarse;
}

/// Returns the source scaled about its middle, and moved by so many of its own widths.
std::function<Emitter(Point)> altered(const Light& light, double scale, double widths) {
  const auto place = [](const Emitter& emitter) {
    return emitter.position.value_or(emitter.direction);
  };
  const Vec3 middle = place(light);
  const Vec3 shift = 2 * widths * (place(light.emitter_at({1, 0})) - middle);
  return [=, emitter_at = light.emitter_at](Point u) {
    Emitter emitter = emitter_at(u);
    const Vec3 moved = middle + shift + scale * (place(emitter) - middle);
    return emitter.position ? Emitter{emitter.direction, moved} : Emitter{unit(moved)};
  };
}

}  // namespace

void add_tolerance(const Surface& top, const CausticScene& scene, LossCheck& check) {
  constexpr double kScreenShift = 0.05;
  // These errors are larger than the design's own, so an eighth of its rays or a million will do.
  const double rays = std::min(rays_to_trace(top, scene, kWallRaysPerPixel) / 8, 0x1p20);
  CausticScene other = with_coarse_wall(scene);
  const auto add = [&](std::string_view name) {
    const double error = wall_scores(other, trace_light(top, other, rays)).first;
    check.scores.push_back({.name = name, .value = error, .is_minor = true});
    other.light = scene.light;
    other.screen = scene.screen;
    return error;
  };
  const Vec3 shift = kScreenShift * (scene.screen.center - scene.anchor);
  other.screen.center = scene.screen.center - shift;
  const double nearer = add("tolerance/nearer");
  other.screen.center = scene.screen.center + shift;
  const double farther = add("tolerance/farther");
  std::string text = fmt::format(
      "The wall error is {:.3f} as designed, {:.3f} with the screen 5% nearer and {:.3f} with it "
      "5% "
      "farther.",
      check.score("wall_error"), nearer, farther);
  if (scene.light.has_size()) {
    other.light.emitter_at = altered(scene.light, 0.5, 0);
    const double smaller = add("tolerance/half_size");
    other.light.emitter_at = altered(scene.light, 1, 1);
    text += fmt::format(
        " It is {:.3f} under a source of half the size, and {:.3f} with the source moved aside by "
        "its own width.",
        smaller, add("tolerance/aside"));
  }
  check.instructions.push_back(
      {"Tolerance", text + " A picture that only moves or grows counts as wrong in these."});
}

void add_dispersion(const Surface& top, const CausticScene& scene, LossCheck& check) {
  // These wavelengths in nanometres stand for red, green and blue.
  constexpr std::array kWavelengths = {610.0, 550.0, 465.0};
  if (!scene.abbe) return;
  CausticScene other = with_coarse_wall(scene);
  const double rays = rays_to_trace(top, other, kWallRaysPerPixel) / kWavelengths.size();
  const auto traced = mapped(kWavelengths, [&](double wavelength) {
    other.ior = index_at({scene.ior, *scene.abbe}, wavelength);
    return trace_light(top, other, rays);
  });
  TracedLight white = traced[1];
  for (Raster TracedLight::*member : {&TracedLight::wall, &TracedLight::wall_noise}) {
    const auto of = [&](int k, Index i) { return (traced[k].*member).values[i]; };
    (white.*member).values = by_index((white.*member).values.size(), [&](Index i) {
      return luminance(of(0, i), of(1, i), of(2, i));
    });
  }
  check.scores.push_back({"white_light_error", wall_scores(other, white).first});
  check.colours = mapped(traced, &TracedLight::wall);
}

}  // namespace bumpfit
