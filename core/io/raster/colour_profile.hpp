// ICC profiles, which say what light a picture's stored values stand for.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "core/geometry/picture.hpp"

namespace bumpfit {

/// These are the CIE x and y of white, red, green and blue.
using Primaries = std::array<Point, 4>;
inline constexpr Primaries kSrgbPrimaries = {
    {{0.3127, 0.3290}, {0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}}};

/// Returns the profile under which light is a stored value to the power of `exponent`. It is empty
/// if the primaries span no colours.
std::string profile_of(double exponent, const Primaries& primaries);

/// Converts whole numbers to sRGB of 16 bits, and floats to linear sRGB. As in viewers, a profile
/// that is damaged, or neither grey nor RGB, changes nothing.
void convert_to_srgb(Pixels& pixels, std::string_view profile);

}  // namespace bumpfit
