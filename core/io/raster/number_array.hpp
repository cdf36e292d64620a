// An array as NumPy has it, from an NPY file or from a caller, as a raster or as a picture.
#pragma once

#include <filesystem>
#include <vector>

#include "core/geometry/picture.hpp"
#include "core/io/files/binary.hpp"

namespace bumpfit {

struct NumberArray {
  std::vector<std::size_t> shape;
  NumberType type;             ///< This is how the values were stored.
  std::vector<double> values;  ///< The last index varies fastest.
};

/// Returns the shape without the sizes of 1 that batches and grey pictures carry.
std::vector<std::size_t> squeezed(std::vector<std::size_t> shape);

/// These two throw InputError, which starts with `name`, if the shape does not suit.
Raster raster_of(NumberArray array, const std::filesystem::path& name);
/// The picture is linear. Booleans and unsigned numbers of 8 or 16 bits span their whole range.
Pixels pixels_of(const NumberArray& array, const std::filesystem::path& name);

}  // namespace bumpfit
