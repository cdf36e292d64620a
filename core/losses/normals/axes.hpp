// Which way each channel of a normal map points, and whether any surface has such normals.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/base/names.hpp"
#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Each channel holds x, y or z, written 1, 2 or 3, or its negative.
using ChannelAxes = std::array<int, 3>;
inline constexpr ChannelAxes kUsualAxes = {1, 2, 3};
inline constexpr Names<int, 6> kChannelAxisNames = {
    {{"x", 1}, {"y", 2}, {"z", 3}, {"-x", -1}, {"-y", -2}, {"-z", -3}}};

/// Turns vectors from the order of the channels to that of x, y and z.
void turn_to_axes(std::vector<Vec3>& vectors, const ChannelAxes& axes);

/// Returns why no surface has these normals, and the keys that would settle it. They are unit
/// vectors or NaN, row by row from the top, and have been turned by `axes`.
std::optional<std::string> doubt_about_axes(const std::vector<Vec3>& normals, std::size_t columns,
                                            const ChannelAxes& axes);

}  // namespace bumpfit
