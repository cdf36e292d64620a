#include "core/io/raster/colour_profile.hpp"

#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/base/groups.hpp"

namespace bumpfit {
namespace {

using IccProfile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using IccTransform = std::unique_ptr<void, decltype(&cmsDeleteTransform)>;

IccProfile power_profile(double exponent, const Primaries& primaries) {
  const auto at = [&](std::size_t k) { return cmsCIExyY{primaries[k].x, primaries[k].y, 1}; };
  const cmsCIExyY white = at(0);
  const cmsCIExyYTRIPLE colours{at(1), at(2), at(3)};
  const std::unique_ptr<cmsToneCurve, decltype(&cmsFreeToneCurve)> curve(
      cmsBuildGamma(nullptr, exponent), cmsFreeToneCurve);
  const std::array curves = {curve.get(), curve.get(), curve.get()};
  return {cmsCreateRGBProfile(&white, &colours, curves.data()), cmsCloseProfile};
}

/// Converts colours, each of which is three floats. Of a grey profile only the first one counts.
void convert_floats(std::vector<float>& colours, const IccTransform& transform) {
  cmsDoTransform(transform.get(), colours.data(), colours.data(),
                 static_cast<cmsUInt32Number>(colours.size() / 3));
}

std::uint16_t in_16_bits(double share) {
  return static_cast<std::uint16_t>(std::lround(UINT16_MAX * std::fmin(std::fmax(share, 0), 1)));
}

/// Returns the sample of 16 bits that each stored level of grey becomes.
std::vector<std::uint16_t> converted_levels(int brightest, const IccTransform& transform) {
  std::vector<float> greys;
  for (int level = 0; level <= brightest; ++level)
    greys.insert(greys.end(), 3, static_cast<float>(level) / static_cast<float>(brightest));
  convert_floats(greys, transform);
  return by_index(brightest + 1, [&](Index level) { return in_16_bits(greys[3 * level + 1]); });
}

/// Converts row by row. If `is_grey`, each colour channel is a grey of its own.
void convert_rows(Pixels& pixels, bool is_grey, const IccTransform& transform) {
  const std::size_t colours = pixels.channels < 3 ? 1 : 3;
  const std::size_t copies = is_grey ? 3 : 1;
  std::vector<float> row;
  for (std::size_t first = 0; first < pixels.columns * pixels.rows; first += pixels.columns) {
    row.clear();
    for (std::size_t i = 0; i < colours * pixels.columns; ++i) {
      row.insert(row.end(), copies,
                 static_cast<float>(pixels.value(first + i / colours, i % colours)));
    }
    convert_floats(row, transform);
    for (std::size_t i = 0; i < colours * pixels.columns; ++i) {
      const std::size_t at = (first + i / colours) * pixels.channels + i % colours;
      if (pixels.floats.empty()) {
        pixels.samples[at] = in_16_bits(row[copies * i]);
      } else if (is_finite(pixels.floats[at])) {
        pixels.floats[at] = row[copies * i];
      }
    }
  }
}

/// Photographs are large and have 8 bits, for which the library has a far faster way.
void convert_bytes(Pixels& pixels, const IccTransform& transform) {
  std::vector<std::uint8_t> row(pixels.columns * pixels.channels);
  for (std::size_t first = 0; first < pixels.samples.size(); first += row.size()) {
    std::copy_n(&pixels.samples[first], row.size(), row.begin());
    cmsDoTransform(transform.get(), row.data(), &pixels.samples[first],
                   static_cast<cmsUInt32Number>(pixels.columns));
  }
}

}  // namespace

std::string profile_of(double exponent, const Primaries& primaries) {
  const IccProfile profile = power_profile(exponent, primaries);
  cmsUInt32Number size = 0;
  if (!profile || cmsSaveProfileToMem(profile.get(), nullptr, &size) == 0) return {};
  std::string bytes(size, '\0');
  cmsSaveProfileToMem(profile.get(), bytes.data(), &size);
  return bytes;
}

void convert_to_srgb(Pixels& pixels, std::string_view profile) {
  const IccProfile from(
      cmsOpenProfileFromMem(profile.data(), static_cast<cmsUInt32Number>(profile.size())),
      cmsCloseProfile);
  if (!from) return;
  const bool is_whole = pixels.floats.empty();
  const IccProfile to = is_whole ? IccProfile(cmsCreate_sRGBProfile(), cmsCloseProfile)
                                 : power_profile(1, kSrgbPrimaries);
  const bool has_grey_profile = cmsGetColorSpace(from.get()) == cmsSigGrayData;
  const bool is_grey = has_grey_profile || pixels.channels < 3;
  const bool has_bytes = is_whole && !is_grey && pixels.brightest == UINT8_MAX;
  const cmsUInt32Number skipped = EXTRA_SH(pixels.channels == 4 ? 1 : 0);
  const IccTransform transform(
      cmsCreateTransform(from.get(),
                         has_bytes          ? TYPE_RGB_8 | skipped
                         : has_grey_profile ? TYPE_GRAY_FLT | EXTRA_SH(2)
                                            : TYPE_RGB_FLT,
                         to.get(), has_bytes ? TYPE_RGB_16 | skipped : TYPE_RGB_FLT,
                         INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_BLACKPOINTCOMPENSATION),
      cmsDeleteTransform);
  if (!transform) return;
  const auto is_alpha = [&](std::size_t i) {
    return pixels.channels % 2 == 0 && (i + 1) % pixels.channels == 0;
  };
  if (has_bytes) {
    convert_bytes(pixels, transform);
  } else if (is_whole && is_grey) {
    const std::vector<std::uint16_t> levels = converted_levels(pixels.brightest, transform);
    for (std::size_t i = 0; i < pixels.samples.size(); ++i) {
      if (!is_alpha(i)) pixels.samples[i] = levels[pixels.samples[i]];
    }
  } else {
    convert_rows(pixels, is_grey, transform);
  }
  if (!is_whole) return;
  for (std::size_t i = 0; i < pixels.samples.size(); ++i) {
    if (is_alpha(i)) pixels.samples[i] = in_16_bits(1.0 * pixels.samples[i] / pixels.brightest);
  }
  pixels.brightest = UINT16_MAX;
}

}  // namespace bumpfit
