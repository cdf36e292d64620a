#include "core/losses/caustic/array/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/statistics.hpp"
#include "core/losses/caustic/array/fit.hpp"
#include "core/losses/caustic/keys.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

const CausticSettings* photograph_in(const LossSpec& entry) {
  const auto* settings = dynamic_cast<const CausticSettings*>(entry.settings.get());
  return settings != nullptr && settings->is_measured ? settings : nullptr;
}

/// A config's photographs, carried back along the light to one grid of pixels on the plate.
struct PlatePhotographs {
  Point origin;  ///< The first pixel lies here, and the rows run upwards.
  double pixel = kInfinity;
  /// A cap of this signed radius has its focus at the photographs' mean distance.
  double focusing_sphere = 0;
  std::vector<ArrayPhotograph> all;
  std::vector<double> screen_pixels;  ///< A pixel of the plate is this wide on each screen.

  explicit PlatePhotographs(const LossContext& context) {
    std::vector<CausticScene> scenes;
    for (std::size_t k = 0; k < context.entries.size(); ++k) {
      const CausticSettings* settings = photograph_in(context.entries[k]);
      if (settings == nullptr || context.entries[k].weight == 0) continue;
      // The entry makes its own remarks when it is prepared.
      const Notes before = context.notes;
      LossContext other = context;
      other.index = k;
      scenes.push_back(make_scene(other, *settings));
      context.notes = before;
      pixel = std::min(pixel, plate_pixel(scenes.back()));
    }
    if (scenes.empty()) return;
    const Point size = 1 / pixel * context.domain.box.size();
    const auto count = [](double pixels) { return std::max<std::size_t>(std::lround(pixels), 3); };
    const Raster grid{count(size.x), count(size.y), {}};
    origin = context.domain.box.middle() -
             pixel / 2 *
                 Point{static_cast<double>(grid.columns - 1), static_cast<double>(grid.rows - 1)};
    for (const CausticScene& scene : scenes) {
      all.push_back(carried_back(scene, grid));
      screen_pixels.push_back(pixel * scene.target.pixel / plate_pixel(scene));
    }
    focusing_sphere = mean_of(mapped(all, &ArrayPhotograph::distance));
    for (ArrayPhotograph& photograph : all) photograph.distance /= focusing_sphere;
  }

  [[nodiscard]] bool has_two_distances() const {
    // Spots change too little between screens whose distances differ by less than this share.
    constexpr double kLeastSpread = 0.15;
    return range_of(mapped(all, &ArrayPhotograph::distance)).size() >= kLeastSpread;
  }
  [[nodiscard]] Foci foci(std::optional<std::size_t> count = {}) const {
    return find_foci(mapped(all, &ArrayPhotograph::light), count);
  }

 private:
  static double plate_pixel(const CausticScene& scene) {
    return std::sqrt(std::abs(plate_per_pixel(scene, scene.target.pixel)));
  }

  /// Its distance is the radius of the cap that has its focus on this screen.
  [[nodiscard]] ArrayPhotograph carried_back(const CausticScene& scene, Raster grid) const {
    const Photograph& photograph = scene.photograph.value();
    const Point middle = origin_of(scene, {}, {});
    const Point right = origin_of(scene, {scene.target.pixel, 0}, {}) - middle;
    const Point up = origin_of(scene, {0, scene.target.pixel}, {}) - middle;
    const Point half = 0.5 * Point{static_cast<double>(photograph.light.columns - 1),
                                   static_cast<double>(photograph.light.rows - 1)};
    const auto carried = [&](std::vector<double> values, double outside) {
      const Raster from{photograph.light.columns, photograph.light.rows, std::move(values)};
      return row_by_row(grid.columns, grid.rows, [&](double x, double y) {
        const Point p = origin + pixel * Point{x, y} - middle;
        const double value = sample(from, {-1 * half, {1, 1}},
                                    1 / cross(right, up) * Point{cross(p, up), cross(right, p)});
        return std::isnan(value) ? outside : value;
      });
    };
    // What is masked or unseen must not pass for a spot.
    const double ground = quantile(photograph.light.values, 0.5);
    grid.values =
        carried(by_index(photograph.weights.size(),
                         [&](Index i) {
                           return photograph.weights[i] > 0 ? photograph.light.values[i] : ground;
                         }),
                ground);
    // A share this small of the next pixel is only rounding.
    constexpr double kRounding = 1e-3;
    const std::vector<double> weights = mapped(carried(photograph.weights, 0), [](double weight) {
      return weight > kRounding ? weight : 0;
    });
    const auto is_clipped =
        mapped(carried({photograph.is_clipped.begin(), photograph.is_clipped.end()}, 0),
               [](double share) { return share > kRounding; });
    // A lamp's light spreads, and its screen acts as a nearer one would in a beam.
    const double distance = scene.distance() * plate_pixel(scene) / scene.target.pixel;
    return {std::move(grid), weights, is_clipped, scene.sphere_per_focus() * distance,
            scene.metres ? std::sqrt(kGreen / *scene.metres * distance) / pixel : 0};
  }
};

/// Returns the lenslets as spherical caps on a plane at 0.
std::vector<Bump> caps_of(const ParaxialArray& array, const PlatePhotographs& plate) {
  std::vector<Bump> caps;
  for (std::size_t i = 0; i < array.size(); ++i) {
    const double sphere = plate.focusing_sphere / array.rows[i].at[ParaxialArray::kPower];
    const double rise = array.height(i, array.center(i)) - array.height(array.size(), {});
    // No cap is more than a hemisphere.
    const double amplitude =
        std::min(rise * plate.pixel * plate.pixel / plate.focusing_sphere / sphere, 1.0) * sphere;
    const double radius = std::sqrt(amplitude * (2 * sphere - amplitude));
    caps.push_back({plate.origin + plate.pixel * array.center(i), amplitude, radius, radius});
  }
  return caps;
}

}  // namespace

std::optional<Survey> CausticSettings::survey(const LossContext& context, std::size_t bumps) const {
  const bool wants_aperture = std::ranges::any_of(context.entries, [](const LossSpec& entry) {
    return photograph_in(entry) != nullptr && photograph_in(entry)->fits_aperture;
  });
  const bool wants_bumps = bumps > 0 && context.model.rules().is_cap;
  if (!is_measured || context.entry().weight == 0 || !(wants_aperture || wants_bumps)) return {};
  context.require_no_wrap();
  const PlatePhotographs plate(context);
  Foci foci = plate.foci();
  if (wants_bumps && foci.is_gapless && bumps != foci.places.size())
    foci.places = plate.foci(bumps).places;
  Survey survey{mapped(context.entries, &LossSpec::settings)};
  if (!wants_aperture && !foci.is_gapless) return survey;
  if (foci.places.empty()) context.fail(".aperture", "cannot be fitted, as no spots show");

  std::optional<Disc> pupil;
  if (const Box& box = context.domain.box; !wants_aperture) {
    const Disc given = aperture.value_or(Disc{box.middle(), 2 * length(box.size())});
    pupil = {1 / plate.pixel * (given.center - plate.origin), given.diameter / plate.pixel};
  }
  const auto [array, gaps, has_swapped_distances] = fit_array(plate.all, foci, pupil);
  if (has_swapped_distances) {
    context.fail(".distance",
                 "the photographs clearly fit better with the nearest and the farthest distance "
                 "swapped; check which is which");
  }
  const Disc found{plate.origin + plate.pixel * array.pupil().center,
                   plate.pixel * array.pupil().diameter};
  // A pupil that cuts no more than a lenslet's tip off each corner is none.
  const bool has_pupil =
      found.diameter + foci.pitch * plate.pixel / 2 <
      length(context.domain.box.size()) + 2 * length(found.center - context.domain.box.middle());
  for (std::size_t k = 0, photograph = 0; k < context.entries.size(); ++k) {
    const CausticSettings* given = photograph_in(context.entries[k]);
    if (given == nullptr) continue;
    const auto settled = std::make_shared<CausticSettings>(*given);
    survey.settings[k] = settled;
    if (std::exchange(settled->fits_aperture, false) && has_pupil) settled->aperture = found;
    if (context.entries[k].weight == 0 || photograph++ == 0) continue;
    // A sensor that is moved along the beam seldom stays on its axis.
    const Point slip = plate.screen_pixels[photograph - 1] * array.slip(photograph - 1);
    if (settled->screen) {
      settled->screen->center =
          settled->screen->center - from_upright({slip.x, slip.y, 0}, context.domain.up);
    } else {
      settled->picture.center = given->picture.center.value_or(context.domain.box.middle()) - slip;
    }
    if (length(array.slip(photograph - 1)) > 1) {
      context.notes.remarks.push_back(fmt::format(
          "losses.{}: its photograph lies {:.2g} beside the first one, which is allowed for", k,
          length(slip)));
    }
  }
  if (wants_aperture) {
    context.notes.remarks.push_back(
        has_pupil ? fmt::format("the pupil is {:.4g} wide, around ({:.4g}, {:.4g})", found.diameter,
                                found.center.x, found.center.y)
                  : "no pupil shows, so all of the part is lit");
  }
  if (!wants_bumps || !foci.is_gapless) return survey;
  survey.bumps = caps_of(array, plate);
  survey.reduce = plate.focusing_sphere > 0 ? Reduce::kMax : Reduce::kMin;
  // Steps on the mesh know no diffraction, and would make the radii some percent wrong. Where those
  // are not known anyway, a few steps explain more of the light.
  constexpr int kStepsWithoutRadii = 15;
  if (std::ranges::all_of(context.entries, photograph_in))
    survey.steps = plate.has_two_distances() ? 0 : kStepsWithoutRadii;
  // Rounded creases pass as much light straight on as gaps of this share of the plate do.
  constexpr double kLeastGaps = 0.04;
  context.notes.remarks.push_back(fmt::format(
      "fitted {} lenslets from their spots, {}", survey.bumps.size(),
      gaps < kLeastGaps ? "with no gaps between them"
                        : fmt::format("with gaps in {:.0f}% of the plate", 100 * gaps)));
  return survey;
}

Evidence evidence_of(const LossContext& context) {
  // A separate lenslet shows its own width, and so its radius, on a screen that stands at most this
  // share of the way to its focus.
  constexpr double kShortOfFocus = 0.8;
  const PlatePhotographs plate(context);
  if (plate.all.empty()) return {};
  const bool is_gapless = context.model.shape.reduce != Reduce::kSum && plate.foci().is_gapless;
  return {is_gapless, plate.has_two_distances() ? 0
                      : is_gapless              ? kInfinity
                                                : std::abs(plate.focusing_sphere) / kShortOfFocus};
}

}  // namespace bumpfit
