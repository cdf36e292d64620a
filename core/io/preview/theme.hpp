// The preview's colours and type sizes.
#pragma once

#include <algorithm>
#include <span>

#include "core/io/preview/canvas.hpp"

namespace bumpfit::theme {

inline constexpr Colour kPaper = {250, 250, 248};
inline constexpr Colour kPanel = {236, 236, 233};
inline constexpr Colour kRule = {208, 208, 204};
inline constexpr Colour kInk = {32, 34, 38};
inline constexpr Colour kFaintInk = {104, 106, 112};
inline constexpr Colour kAlarm = {230, 0, 170};
inline constexpr Colour kWarm = {198, 66, 44};
inline constexpr Colour kCool = {38, 102, 178};

inline constexpr double kHeadline = 22;
inline constexpr double kTitle = 16;
inline constexpr double kLabel = 12.5;

/// Brightens steadily, so that it also reads in grey.
inline constexpr std::array<Colour, 6> kHeights = {{{38, 52, 104},
                                                    {36, 108, 140},
                                                    {58, 158, 130},
                                                    {160, 192, 104},
                                                    {236, 212, 132},
                                                    {254, 248, 228}}};
inline constexpr std::array<Colour, 5> kErrors = {
    {{24, 72, 150}, {122, 170, 214}, {250, 249, 246}, {236, 150, 116}, {166, 36, 36}}};
/// Its many hues show a few percent more light as another colour.
inline constexpr std::array<Colour, 9> kFalseColours = {{{12, 8, 40},
                                                         {64, 30, 140},
                                                         {30, 90, 210},
                                                         {20, 170, 210},
                                                         {40, 180, 90},
                                                         {190, 220, 50},
                                                         {250, 170, 30},
                                                         {220, 50, 30},
                                                         {255, 235, 235}}};
inline constexpr std::array<Colour, 2> kGreys = {{{226, 226, 222}, {250, 250, 248}}};

/// Returns the colour at t in [0, 1] along evenly spaced stops.
inline Colour colour_at(std::span<const Colour> stops, double t) {
  const double position = (t > 0 ? std::min(t, 1.0) : 0) * static_cast<double>(stops.size() - 1);
  const std::size_t first = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  Colour colour{};
  for (std::size_t k = 0; k < colour.size(); ++k) {
    colour[k] =
        std::lerp(stops[first][k], stops[first + 1][k], position - static_cast<double>(first));
  }
  return colour;
}

}  // namespace bumpfit::theme
