#include "core/losses/caustic/array/foci.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/geometry/picture.hpp"

namespace bumpfit {
namespace {

/// A blur of the pitch over this joins the pieces of a ragged spot, and still parts near spots.
constexpr double kPitchPerBlur = 6.7;
/// A blur of this share of the pitch quiets the noise, and keeps a spot's shape.
constexpr double kQuietingShare = 0.04;

struct Peak {
  Point place;
  double contrast;
};

/// Returns the sum of the photographs' square roots. Blurred, a sharp and a wide spot of the same
/// flux are about equally bright there.
Raster root_light(std::span<const Raster> photographs, double pitch) {
  Raster sum{photographs[0].columns, photographs[0].rows,
             std::vector<double>(photographs[0].values.size())};
  for (const Raster& photograph : photographs) {
    const double dark = dark_level(photograph, pitch);
    const std::vector<double> light =
        mapped(local_mean(photograph, kQuietingShare * pitch).values,
               [&](double value) { return std::max(value - dark, 0.0); });
    const double mean = mean_of(light);
    for (std::size_t i = 0; i < light.size() && mean > 0; ++i)
      sum.values[i] += std::sqrt(light[i] / mean);
  }
  return sum;
}

/// Returns the maxima of a difference of Gaussians, the highest first. A usual spot has the
/// contrast 1.
std::vector<Peak> peaks_at(std::span<const Raster> photographs, double pitch) {
  // The mean over this many blurs is the glow that a spot stands on.
  constexpr double kGlowWidth = 2.5;
  const Raster root = root_light(photographs, pitch);
  std::vector<double> band = local_mean(root, pitch / kPitchPerBlur).values;
  const Raster glow = local_mean(root, kGlowWidth * pitch / kPitchPerBlur);
  for (std::size_t i = 0; i < band.size(); ++i) band[i] -= glow.values[i];

  std::vector<Peak> peaks;
  double energy = 0;
  for (std::size_t y = 1; y + 1 < root.rows; ++y) {
    for (std::size_t x = 1; x + 1 < root.columns; ++x) {
      const std::size_t i = y * root.columns + x;
      const auto tops = [&](std::size_t step) {
        return band[i] > band[i - step] && band[i] >= band[i + step];
      };
      if (!(band[i] > 0 && tops(1) && tops(root.columns - 1) && tops(root.columns) &&
            tops(root.columns + 1)))
        continue;
      peaks.push_back({{static_cast<double>(x), static_cast<double>(y)}, band[i]});
      energy += band[i] * band[i];
    }
  }
  std::ranges::stable_sort(peaks, std::greater(), &Peak::contrast);
  // Noise has many maxima, but little of the energy, so the usual spot is the one that halves that.
  double usual = 1;
  for (double rest = energy / 2; const Peak& peak : peaks) {
    usual = peak.contrast;
    rest -= usual * usual;
    if (rest <= 0) break;
  }
  for (Peak& peak : peaks) peak.contrast /= usual;
  return peaks;
}

std::vector<Point> places_above(std::vector<Peak> peaks, double contrast) {
  std::erase_if(peaks, [&](const Peak& peak) { return peak.contrast < contrast; });
  return mapped(peaks, &Peak::place);
}

/// Returns the usual distance to the third neighbour, which spots in two pieces hardly shorten.
double pitch_of(const std::vector<Point>& places, double alone) {
  if (places.size() < 2) return alone;
  const Neighbours neighbours(places);
  return quantile(
      mapped(places, [&](Point place) { return neighbours.nearest(place, 4).back().distance; }),
      0.5);
}

/// Tries ever wider pitches, until the spots lie well apart and a wider blur joins hardly any.
double search_pitch(std::span<const Raster> photographs, double widest) {
  // Spots cannot be told from noise at a narrower pitch.
  constexpr double kNarrowest = 8;
  constexpr double kStep = 1.3;
  // This contrast leaves out faint spots, but also all noise once the pitch is about right.
  constexpr double kSure = 0.4;
  // Maxima of noise lie closer than this share of the pitch that was tried, and dwindle faster.
  constexpr double kSteady = 0.85;
  std::vector<std::vector<Point>> found;
  for (int step = 0; kNarrowest * std::pow(kStep, step - 2) < widest; ++step) {
    const double tried = kNarrowest * std::pow(kStep, step);
    found.push_back(places_above(peaks_at(photographs, tried), kSure));
    if (step < 2) continue;
    const std::vector<Point>& before = found.end()[-3];
    const double pitch = pitch_of(before, widest);
    if (pitch >= kSteady * tried / (kStep * kStep) &&
        static_cast<double>(found.back().size()) >= kSteady * static_cast<double>(before.size()))
      return pitch;
  }
  return widest;
}

/// Leaves out the spots that lie far from all others, as a hot pixel or a ghost in the dark does.
std::vector<Point> without_strays(const std::vector<Point>& places, double pitch) {
  // Every lenslet of an array has a neighbour within this many pitches.
  constexpr double kFarthest = 1.5;
  if (places.size() < 3) return places;
  const Neighbours neighbours(places);
  return kept_where(places, [&](Index i) {
    return neighbours.nearest(places[i], 2).back().distance <= kFarthest * pitch;
  });
}

Disc pupil_around(const std::vector<Point>& places, double pitch) {
  // The outermost spots lie about this many pitches inside a pupil.
  constexpr double kInside = 0.35;
  const Point middle = bounding_box(places).middle();
  const double farthest =
      std::ranges::max(mapped(places, [&](Point p) { return length(p - middle); }));
  return {middle, 2 * (farthest + kInside * pitch)};
}

/// Returns the light above the median less that below it, as a share of both, among the spots.
double excess_over_ground(const Raster& photograph, const Foci& foci) {
  // This many pitches around a spot hold its lenslet, and little that lies beyond the array.
  constexpr double kReach = 0.75;
  const Neighbours neighbours(foci.places);
  const std::vector<Point> pixels =
      row_by_row(photograph.columns, photograph.rows, [](double x, double y) {
        return Point{x, y};
      });
  const std::vector<double> values = kept_where(
      local_mean(photograph, kQuietingShare * foci.pitch).values,
      [&](Index i) { return neighbours.nearest(pixels[i], 1)[0].distance < kReach * foci.pitch; });
  const double median = quantile(values, 0.5);
  return (mean_of(values) - median) /
         mean_of(mapped(values, [&](double value) { return std::abs(value - median); }));
}

}  // namespace

Raster local_mean(const Raster& values, double sigma) {
  const auto cover = [&](std::size_t count) {
    // The blur across a single row scales it evenly, by what it leaves of a single pixel.
    return blurred({count, 1, std::vector(count, 1.0)}, sigma).values;
  };
  const std::vector<double> across = cover(values.columns);
  const std::vector<double> down = cover(values.rows);
  const double single = cover(1)[0];
  Raster mean = blurred(values, sigma);
  for (std::size_t i = 0; i < mean.values.size(); ++i)
    mean.values[i] *= single / (across[i % mean.columns] * down[i / mean.columns]);
  return mean;
}

double dark_level(const Raster& photograph, double pitch) {
  // Even a photograph that is filled with wide spots has this share of dark pixels between them.
  constexpr double kDarkShare = 0.1;
  return quantile(local_mean(photograph, kQuietingShare * pitch).values, kDarkShare);
}

Foci find_foci(std::span<const Raster> photographs, std::optional<std::size_t> count) {
  // Streaks and hot pixels stay below this contrast, and a lenslet of a tenth of the usual area
  // reaches it.
  constexpr double kFaintest = 0.28;
  // Separate lenslets have an excess near 0, since they only move light. Gapless ones have over
  // 0.6.
  constexpr double kGaplessExcess = 0.45;
  const double widest =
      static_cast<double>(std::min(photographs[0].columns, photographs[0].rows)) / 2;
  Foci foci{{}, search_pitch(photographs, widest)};
  foci.pitch = pitch_of(places_above(peaks_at(photographs, foci.pitch), kFaintest), widest);
  const std::vector<Peak> peaks = peaks_at(photographs, foci.pitch);
  const std::vector<Point> clear = places_above(peaks, kFaintest);
  foci.places = without_strays(clear, foci.pitch);
  if (foci.places.empty()) return foci;
  foci.pupil = pupil_around(foci.places, foci.pitch);
  foci.is_gapless = std::ranges::any_of(photographs, [&](const Raster& photograph) {
    return excess_over_ground(photograph, foci) > kGaplessExcess;
  });
  if (!count) return foci;
  // No count makes a spot of noise, which stays below this contrast.
  constexpr double kAboveNoise = 0.1;
  for (const Peak& peak : std::span(peaks).subspan(clear.size())) {
    if (peak.contrast >= kAboveNoise && foci.pupil.holds(peak.place))
      foci.places.push_back(peak.place);
  }
  foci.places.resize(std::min(*count, foci.places.size()));
  return foci;
}

}  // namespace bumpfit
