// How the values of a picture or an array stand for vectors, and which of them are only a ground.
#pragma once

#include "core/geometry/mesh.hpp"
#include "core/geometry/picture.hpp"

namespace bumpfit {

/// All but kVectors hold (n + 1) / 2, and name the curve that was then applied to it.
enum class NormalEncoding { kLinear, kSrgb, kGamma22, kGamma18, kInverseSrgb, kVectors };
inline constexpr Names<NormalEncoding, 6> kNormalEncodingNames = {
    {{"linear", NormalEncoding::kLinear},
     {"srgb", NormalEncoding::kSrgb},
     {"gamma_2.2", NormalEncoding::kGamma22},
     {"gamma_1.8", NormalEncoding::kGamma18},
     {"inverse_srgb", NormalEncoding::kInverseSrgb},
     {"vectors", NormalEncoding::kVectors}}};

/// A normal with less than this z is a background or a wall, which no height field can show.
inline constexpr double kLeastUpward = 0.05;

/// Returns the vector in a pixel's three colours, of whatever length.
Vec3 stored_vector(const Pixels& pixels, std::size_t i, NormalEncoding encoding);

/// Returns the encoding under which the colours are vectors of length 1, if there is one.
std::optional<NormalEncoding> encoding_of(const Pixels& pixels);

/// Marks a plain ground round an object, with the fringe that blends into it. Returns nothing if
/// there is no such ground.
std::vector<bool> plain_ground(const Pixels& pixels, NormalEncoding encoding);

/// Returns unit vectors in the order of the channels, with NaN where a pixel holds none. Two
/// channels are slopes.
std::vector<Vec3> unit_vectors(const Pixels& pixels, NormalEncoding encoding, bool drops_ground);

}  // namespace bumpfit
