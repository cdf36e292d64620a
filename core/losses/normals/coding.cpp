#include "core/losses/normals/coding.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"

namespace bumpfit {
namespace {

/// Filtering and compression leave a coded normal within this of length 1.
constexpr double kLengthTolerance = 0.25;
/// Compression scatters a plain colour by this share of white.
constexpr double kColourScatter = 0.03;
/// Rounding to 8 bits leaves a smaller misfit than this.
constexpr double kExact = 0.01;
/// A curve is believed only if it shrinks the misfit or the mean tilt this many times.
constexpr double kClearGain = 3;

Vec3 colour_at(const Pixels& pixels, std::size_t i) {
  return {pixels.value(i, 0), pixels.value(i, 1), pixels.value(i, 2)};
}

bool is_shown(const Pixels& pixels, std::size_t i) {
  return (pixels.channels != 4 || pixels.value(i, 3) > 0) &&
         is_finite(length(colour_at(pixels, i)));
}

bool is_neutral(const Vec3& colour) {
  return std::ranges::max(colour) - std::ranges::min(colour) < kColourScatter;
}

bool has_colour(const Pixels& pixels, std::size_t i, const Vec3& colour) {
  return length(colour_at(pixels, i) - colour) < kColourScatter;
}

/// Returns a pixel of the most common colour along the border, if that is common.
std::optional<std::size_t> border_colour(const Pixels& pixels) {
  // An object may reach the border, but leaves its ground at least this share of it.
  constexpr double kLeastShare = 0.1;
  std::map<Vec3, std::vector<std::size_t>> alike;
  const auto add = [&](std::size_t i) {
    if (is_shown(pixels, i)) alike[colour_at(pixels, i)].push_back(i);
  };
  for (std::size_t x = 0; x < pixels.columns; ++x) {
    add(x);
    add((pixels.rows - 1) * pixels.columns + x);
  }
  for (std::size_t y = 0; y < pixels.rows; ++y) {
    add(y * pixels.columns);
    add((y + 1) * pixels.columns - 1);
  }
  if (alike.empty()) return std::nullopt;
  const auto& [colour, places] =
      *std::ranges::max_element(alike, {}, [](const auto& pair) { return pair.second.size(); });
  std::size_t count = 0;
  for (const auto& [other, others] : alike)
    count += length(other - colour) < kColourScatter ? others.size() : 0;
  if (static_cast<double>(count) <
      kLeastShare * 2 * static_cast<double>(pixels.columns + pixels.rows))
    return std::nullopt;
  return places[0];
}

/// Returns enough pixels to judge the map by. None is grey or has the colour of pixel `but`.
std::vector<std::size_t> witnesses(const Pixels& pixels, std::optional<std::size_t> but) {
  constexpr std::size_t kEnough = 20000;
  std::vector<std::size_t> some;
  std::size_t stride = 1;
  for (std::size_t i = 0, seen = 0; i < pixels.columns * pixels.rows; ++i) {
    if (!is_shown(pixels, i) || is_neutral(colour_at(pixels, i)) ||
        (but && has_colour(pixels, i, colour_at(pixels, *but))) || seen++ % stride != 0)
      continue;
    some.push_back(i);
    if (some.size() < 2 * kEnough) continue;
    for (std::size_t k = 0; k < kEnough; ++k) some[k] = some[2 * k];
    some.resize(kEnough);
    stride *= 2;
  }
  return some;
}

double misfit_at(const Pixels& pixels, std::size_t i, NormalEncoding encoding) {
  return std::abs(length(stored_vector(pixels, i, encoding)) - 1);
}

/// How well an encoding suits some pixels.
struct EncodingFit {
  NormalEncoding encoding;
  double median = kInfinity;  ///< This is of the lengths' distances from 1.
  double mean = kInfinity;    ///< This leaves out the worst of them, and rounding sways it less.
  double tilt = kPi;          ///< This is the angle from the mean vector to the nearest axis.

  EncodingFit(const Pixels& pixels, const std::vector<std::size_t>& some, NormalEncoding tried)
      : encoding(tried) {
    constexpr double kKeptShare = 0.75;
    if (some.empty()) return;
    std::vector<double> misfits;
    Vec3 sum{};
    for (const std::size_t i : some) {
      misfits.push_back(misfit_at(pixels, i, encoding));
      sum = sum + stored_vector(pixels, i, encoding);
    }
    std::ranges::sort(misfits);
    median = misfits[misfits.size() / 2];
    misfits.resize(
        static_cast<std::size_t>(std::ceil(kKeptShare * static_cast<double>(some.size()))));
    mean = mean_of(misfits);
    for (const double part : unit(sum))
      tilt = std::min(tilt, std::acos(std::min(std::abs(part), 1.0)));
  }
};

/// Returns the power of the colours that gives unit vectors, if it clearly beats the encoding.
std::optional<double> better_power(const Pixels& pixels, const std::vector<std::size_t>& some,
                                   NormalEncoding encoding) {
  // The powers from 1/3 to 3 are tried in steps of 1%, on about this many pixels.
  constexpr int kSteps = 110;
  constexpr std::size_t kEnough = 200;
  // Rounding alone leaves this misfit, which a power may then shrink by chance.
  constexpr double kRounding = 0.002;
  // Some power suits any one colour, so each counts once, and it takes this many.
  constexpr std::size_t kFewestColours = 16;
  std::map<Vec3, std::size_t> colours;
  for (const std::size_t i : some) colours.emplace(colour_at(pixels, i), i);
  if (colours.size() < kFewestColours) return std::nullopt;
  std::vector<std::size_t> few;
  for (std::size_t k = 0; const auto& [colour, i] : colours) {
    if (k++ % (colours.size() / kEnough + 1) == 0) few.push_back(i);
  }
  const EncodingFit known(pixels, few, encoding);
  if (!(known.mean > kRounding)) return std::nullopt;
  const auto all = by_index(few.size(), [](std::size_t i) { return i; });
  std::optional<double> best;
  double least = std::min(known.mean / kClearGain, kExact);
  for (int step = -kSteps; step <= kSteps; ++step) {
    const double power = std::exp(step / 100.0);
    Pixels raised{.columns = few.size(), .rows = 1, .channels = 3, .samples = {}};
    for (const std::size_t i : few) {
      for (const double part : colour_at(pixels, i))
        raised.floats.push_back(static_cast<float>(std::pow(part, power)));
    }
    const EncodingFit fit(raised, all, NormalEncoding::kLinear);
    if (!(fit.mean < least && fit.tilt < known.tilt)) continue;
    least = fit.mean;
    best = power;
  }
  return best;
}

/// Tells sRGB from the usual powers, one of which differs by only a degree on a level plate.
NormalEncoding srgb_or_power(const Pixels& pixels, std::optional<std::size_t> border) {
  using enum NormalEncoding;
  // The rarer curve must leave less than this share of the other's misfit.
  constexpr double kClearlyLess = 0.8;
  // A border that holds normals is often level, and then it is the best witness.
  if (border &&
      std::min(misfit_at(pixels, *border, kSrgb), misfit_at(pixels, *border, kGamma18)) < kExact)
    border.reset();
  const std::vector<std::size_t> some = witnesses(pixels, border);
  const EncodingFit power =
      std::ranges::min({EncodingFit(pixels, some, kGamma22), EncodingFit(pixels, some, kGamma18)},
                       {}, &EncodingFit::mean);
  return power.mean < kClearlyLess * EncodingFit(pixels, some, kSrgb).mean ? power.encoding : kSrgb;
}

/// Returns whether the vectors jump at the outline of a ground, as at an object's silhouette.
bool has_silhouette(const Pixels& pixels, const std::vector<bool>& ground,
                    NormalEncoding encoding) {
  // A step of this many pixels clears the blur of an outline.
  constexpr std::size_t kStep = 8;
  // A surface that leaves a plane smoothly turns by less than this over a step, in radians.
  constexpr double kJump = 0.5;
  constexpr double kLeastShare = 0.25;
  double outline = 0;
  double jumps = 0;
  for (std::size_t i = kStep; i < ground.size(); ++i) {
    if (i % pixels.columns < kStep || ground[i] == ground[i - kStep]) continue;
    ++outline;
    const Vec3 step =
        stored_vector(pixels, i, encoding) - stored_vector(pixels, i - kStep, encoding);
    jumps += length(step) > kJump ? 1 : 0;
  }
  return jumps > kLeastShare * outline;
}

}  // namespace

Vec3 stored_vector(const Pixels& pixels, std::size_t i, NormalEncoding encoding) {
  Vec3 vector = colour_at(pixels, i);
  if (encoding == NormalEncoding::kVectors) return vector;
  for (double& part : vector) {
    if (encoding == NormalEncoding::kSrgb) part = from_srgb(part);
    if (encoding == NormalEncoding::kGamma22) part = std::pow(std::max(part, 0.0), 2.2);
    if (encoding == NormalEncoding::kGamma18) part = std::pow(std::max(part, 0.0), 1.8);
    if (encoding == NormalEncoding::kInverseSrgb) part = to_srgb(part);
    part = 2 * part - 1;
  }
  return vector;
}

std::optional<NormalEncoding> encoding_of(const Pixels& pixels) {
  using enum NormalEncoding;
  // Powers that differ by less than this share are one.
  constexpr double kSamePower = 0.04;
  if (std::ranges::any_of(pixels.floats, [](float v) { return v < 0; })) return kVectors;
  // The border's colour may be a ground. If nothing else is there, it is the map.
  const std::optional<std::size_t> border = border_colour(pixels);
  std::vector<std::size_t> some = witnesses(pixels, border);
  if (some.empty()) some = witnesses(pixels, std::nullopt);
  const auto fit = [&](NormalEncoding encoding) { return EncodingFit(pixels, some, encoding); };
  const EncodingFit plain = fit(kLinear);
  if (!pixels.floats.empty() && fit(kVectors).median < std::min(plain.median, kLengthTolerance) &&
      fit(kVectors).mean < fit(kInverseSrgb).mean)
    return kVectors;
  const EncodingFit curved =
      std::ranges::min({fit(kSrgb), fit(kInverseSrgb)}, {}, &EncodingFit::mean);
  // A curve may lengthen short vectors by chance, but it then tilts them all, and fits roughly.
  const bool mends_lengths =
      kClearGain * curved.mean < plain.mean && (curved.tilt < plain.tilt || curved.mean < kExact);
  // Noise may hide most of the gain in length, but not the tilt that a curve gives a level map.
  const bool mends_tilt = curved.mean < plain.mean && kClearGain * curved.tilt < plain.tilt;
  const EncodingFit& best = plain.mean > kExact && (mends_lengths || mends_tilt) ? curved : plain;
  if (!(best.median <= kLengthTolerance)) return std::nullopt;
  const NormalEncoding found =
      best.encoding == kSrgb ? srgb_or_power(pixels, border) : best.encoding;
  const std::optional<double> power = better_power(pixels, some, found);
  const auto is_near = [&](double known) { return std::abs(*power / known - 1) < kSamePower; };
  if (!power || is_near(1) || is_near(2.2) || is_near(1 / 2.2)) return found;
  return is_near(1.8) ? std::optional(kGamma18) : std::nullopt;
}

std::vector<bool> plain_ground(const Pixels& pixels, NormalEncoding encoding) {
  // A length is odd if it misses 1 by this many times as much as the object's do.
  constexpr double kOddness = 4;
  // A vector with less than this across z is a level plate's, however long it is.
  constexpr double kLevel = 0.02;
  // Smoothing and compression blend an outline over this many pixels.
  constexpr std::size_t kFringe = 2;
  const std::optional<std::size_t> seed = border_colour(pixels);
  if (!seed) return {};
  const Vec3 colour = colour_at(pixels, *seed);
  const Vec3 vector = stored_vector(pixels, *seed, encoding);
  const double odd = std::max(
      kColourScatter, kOddness * EncodingFit(pixels, witnesses(pixels, seed), encoding).median);
  if (!is_finite(odd) || std::hypot(vector[0], vector[1]) < kLevel * vector[2]) return {};

  const std::size_t columns = pixels.columns;
  std::vector<bool> ground(columns * pixels.rows);
  for (std::size_t i = 0; i < ground.size(); ++i) ground[i] = has_colour(pixels, i, colour);
  // A colour that is a normal is a face, unless it is grey or averted and nothing leads up to it.
  const bool is_apart =
      (is_neutral(colour) || vector[2] <= kLeastUpward) && has_silhouette(pixels, ground, encoding);
  if (!is_apart && misfit_at(pixels, *seed, encoding) <= odd) return {};

  std::vector<bool> fringed = ground;
  for (std::size_t i = 0; i < ground.size(); ++i) {
    if (ground[i]) continue;
    const std::size_t x = i % columns;
    const std::size_t y = i / columns;
    bool is_near = false;
    for (std::size_t v = y - std::min(y, kFringe); v <= y + kFringe && v < pixels.rows; ++v) {
      for (std::size_t u = x - std::min(x, kFringe); u <= x + kFringe && u < columns; ++u)
        is_near = is_near || ground[v * columns + u];
    }
    fringed[i] = is_near && (misfit_at(pixels, i, encoding) > odd ||
                             length(colour_at(pixels, i) - colour) < kOddness * kColourScatter);
  }
  return fringed;
}

std::vector<Vec3> unit_vectors(const Pixels& pixels, NormalEncoding encoding, bool drops_ground) {
  std::vector<Vec3> vectors(pixels.columns * pixels.rows, {NAN, NAN, NAN});
  if (pixels.channels == 2) {
    for (std::size_t i = 0; i < vectors.size(); ++i)
      vectors[i] = unit({-pixels.value(i, 0), -pixels.value(i, 1), 1});
    return vectors;
  }
  const std::vector<bool> ground =
      drops_ground ? plain_ground(pixels, encoding) : std::vector<bool>();
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    if (!is_shown(pixels, i) || (!ground.empty() && ground[i])) continue;
    const Vec3 vector = stored_vector(pixels, i, encoding);
    if (encoding == NormalEncoding::kVectors ||
        std::abs(length(vector) - 1) <= 2 * kLengthTolerance)
      vectors[i] = unit(vector);
  }
  return vectors;
}

}  // namespace bumpfit
